"""The patches that training draws from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from monai.transforms import Compose
from numpy.random import Generator
from torch import Tensor

from foveadent.arrays import Array
from foveadent.foid.scan import TEETH

TOO_FEW_PEOPLE = "Training needs the panoramics of at least two people."


@dataclass(frozen=True)
class Views:
    """Draws augmented patches. `patches` and `labels` are uint8 (scans, slots, rows, columns),
    with a `margin`, and `people` lists each person's scans.
    """

    patches: Array
    labels: Array
    numbers: Array
    present: Array
    people: Sequence[Sequence[int]]
    augment: Compose
    margin: int

    def draw(self, scans: Array, slots: Array, rng: Generator) -> Tensor:
        self.augment.set_random_state(int(rng.integers(2**31)))
        patches = self.patches[scans, slots].astype(np.float32) / 255
        for index in np.flatnonzero(slots >= TEETH):
            # A jaw landmark is a place on smooth bone, and is found less exactly than a tooth.
            shift = rng.integers(-(self.margin // 2), self.margin // 2 + 1, 2)
            patches[index] = np.roll(patches[index], shift, (0, 1))
        batch = {
            "patches": patches,
            "labels": self.labels[scans, slots],
            "numbers": self.numbers[slots],
        }
        inner = slice(self.margin, -self.margin or None)
        return torch.from_numpy(self.augment(batch)["patches"][:, inner, inner].copy())

    def pairs(self, count: int, rng: Generator) -> Array:
        """Two scans (2, people) of each of up to `count` different people."""
        chosen = [self.people[person] for person in rng.permutation(len(self.people))[:count]]
        return np.transpose([rng.choice(scans, 2, replace=len(scans) < 2) for scans in chosen])
