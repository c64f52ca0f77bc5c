"""Prepares a user's panoramics for the objectives, and runs the bundle's training configs."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from monai.transforms import Compose
from tqdm import tqdm

from foveadent.bundles import train_bundle
from foveadent.errors import InputError, about
from foveadent.foid.baselines import COMPARATORS
from foveadent.foid.cohort import Film, Paths, list_images, read_cohort
from foveadent.foid.describer import ToScand
from foveadent.foid.metadata import BUNDLE
from foveadent.foid.patches import CutPatchesd
from foveadent.foid.scan import Scan
from foveadent.foid.training.views import TOO_FEW_PEOPLE, Views
from foveadent.labels.sidecars import Sidecars
from foveadent.panoramic.label_maps import read_tooth_labels
from foveadent.radiograph import read_radiograph

_OVERLAYS = {
    "shipped": [],
    "paper": ["paper_train.json"],
    "whole-scan": ["whole_scan_train.json"],
    **{name: ["comparator_train.json"] for name in COMPARATORS},
}
_SMALL_OVERLAYS = {
    "shipped": "small_train.json",
    "paper": "paper_small_train.json",
    **dict.fromkeys(COMPARATORS, "comparator_small_train.json"),
}
_OF_FOID_ONLY = "stage", "layers", "pooled", "opposite"


def train_model(
    out: Path, *, recipe: str = "shipped", small: bool = False, **settings: Any
) -> None:
    """Writes a bundle to `out`. `settings` replace entries of `train.json`, unless None.

    `small` gives the recipe a size that a CPU trains in minutes.
    """
    if small and recipe not in _SMALL_OVERLAYS:
        raise InputError(f"Only the recipes {', '.join(_SMALL_OVERLAYS)} have a small form.")
    if recipe in COMPARATORS:
        if given := [key for key in _OF_FOID_ONLY if settings.get(key) is not None]:
            raise InputError(f"A comparator takes a backbone and an augmentation, not {given[0]}.")
        settings["method"] = recipe
    smaller = [_SMALL_OVERLAYS[recipe]] if small else []
    train_bundle(BUNDLE, out, *_OVERLAYS[recipe], *smaller, **settings)


def prepare_views(
    films: Sequence[Film],
    masks: Path | str | None,
    *,
    to_scan: ToScand,
    cut: CutPatchesd,
    augment: Compose,
) -> Views:
    """Cuts every patch once. Without `masks`, a folder of FDI label maps, teeth are numbered."""
    people = defaultdict(list)
    for number, film in enumerate(films):
        people[film.person].append(number)
    if len(people) < 2:
        raise InputError(TOO_FEW_PEOPLE)
    label_maps = Sidecars(masks) if masks else None
    if label_maps:
        label_maps.covered([film.path for film in films])
    patches, labels, present = [], [], []
    for film in tqdm(films, desc="reading", unit="image", disable=None):
        with about(film.path):
            data = cut({"scan": _scan(film.path, label_maps, to_scan)})
        patches.append((data["patches"] * 255).round().astype(np.uint8))
        labels.append(data["labels"])
        present.append(data["present"])
    arrays = np.stack(patches), np.stack(labels), data["numbers"], np.stack(present)
    return Views(*arrays, list(people.values()), augment, cut.margin)


def held_out(images: Paths, people: Path | str | None, trained: Sequence[Film]) -> list[Film]:
    """The validation films. Refuses any of a person who is trained on."""
    paths, seen = list_images(images), {film.person for film in trained}
    cohort = read_cohort([*paths, *(film.path for film in trained)], people) if paths else []
    for film in cohort[: len(paths)]:
        if film.person in seen:
            raise InputError(f"{film.path} shows a person who is trained on. Validate on others.")
    return cohort[: len(paths)]


def views_if_any(films: Sequence[Film], masks: Path | str | None, **steps: Any) -> Views | None:
    """MONAI's tools build a config's parts without any images, and validation is optional."""
    return prepare_views(films, masks, **steps) if films else None


def signature(views: Views | None, *settings: object) -> str:
    """Tells one run's checkpoints from another's."""
    if views is None:
        return ""
    augmentations = [type(step).__name__ for step in views.augment.transforms]
    described = repr((views.people, augmentations, settings)).encode()
    return hashlib.sha256(views.patches.data).hexdigest() + hashlib.sha256(described).hexdigest()


def _scan(path: Path, label_maps: Sidecars | None, to_scan: ToScand) -> Scan:
    radiograph = read_radiograph(path)
    if label_maps is None:
        scan: Scan = to_scan({"image": radiograph})["scan"]
        return scan
    label_path = label_maps.find(path)
    if label_path is None:
        raise InputError(
            "It has no label map of its name.",
            code="no-label-map",
            remedy="Add one, or train without label maps.",
        )
    labels = read_tooth_labels(label_path, radiograph)
    # The numbering still places the jaw landmarks, which a label map lacks.
    scan = to_scan({"image": radiograph, "corrections": labels, "check_view": False})["scan"]
    return scan
