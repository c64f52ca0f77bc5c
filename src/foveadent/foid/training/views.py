"""The patches that training draws from."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from monai.transforms import Compose
from numpy.random import Generator

from foveadent.arrays import Array
from foveadent.errors import InputError, Message, about
from foveadent.foid.cohort import Film
from foveadent.foid.describer import Step
from foveadent.foid.patches import CutPatchesd
from foveadent.training.dataset import progress

TOO_FEW_PEOPLE = Message(
    "too-few-patients", "Training needs the panoramics of at least two people."
)


@dataclass(frozen=True)
class Views:
    """`patches` and `labels` are uint8 (scans, slots, rows, columns), with a `margin` for
    `augment`, and `people` lists each person's scans.
    """

    patches: Array
    labels: Array
    numbers: Array
    present: Array
    people: Sequence[Sequence[int]]
    augment: Compose
    margin: int

    def pairs(self, count: int, rng: Generator) -> Array:
        """Two scans (2, people) of each of up to `count` different people."""
        chosen = [self.people[person] for person in rng.permutation(len(self.people))[:count]]
        return np.transpose([rng.choice(scans, 2, replace=len(scans) < 2) for scans in chosen])


def prepare_views(
    films: Sequence[Film], *, to_scan: Step, cut: CutPatchesd, augment: Compose
) -> Views | None:
    """Cuts every patch once. None without films, as when MONAI's tools build a config's parts."""
    if not films:
        return None
    people = defaultdict(list)
    for number, film in enumerate(films):
        people[film.person].append(number)
    if len(people) < 2:
        raise InputError(TOO_FEW_PEOPLE)
    patches, labels, present = [], [], []
    for film in progress(films, "reading"):
        radiograph, teeth = film.read()
        # Even with a label map the numbering runs, since it places the jaw landmarks.
        with about(film.path):
            found = to_scan(
                {"image": radiograph, "corrections": teeth, "check_view": teeth is None}
            )
            data = cut({"scan": found["scan"]})
        patches.append((data["patches"] * 255).round().astype(np.uint8))
        labels.append(data["labels"])
        present.append(data["present"])
    arrays = np.stack(patches), np.stack(labels), data["numbers"], np.stack(present)
    return Views(*arrays, list(people.values()), augment, cut.margin)


def signature(views: Views | None, *settings: object) -> str:
    """Tells one run's checkpoints from another's."""
    if views is None:
        return ""
    augmentations = [type(step).__name__ for step in views.augment.transforms]
    described = repr((views.people, augmentations, settings)).encode()
    return hashlib.sha256(views.patches.data).hexdigest() + hashlib.sha256(described).hexdigest()
