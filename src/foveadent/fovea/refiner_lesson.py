"""What the refiner learns from: glimpses near a landmark, as other machines would show them."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from foveadent.arrays import Array
from foveadent.fovea.appearance import Appearance, random_axes
from foveadent.fovea.example import Example
from foveadent.fovea.glimpse import PATCH_SIZE, standardised, take_glimpse
from foveadent.fovea.pyramid import inside
from foveadent.fovea.refiner import Refiner
from foveadent.fovea.voting import length, voting_loss, weighted_mean

_NEIGHBOUR_WEIGHT = 0.5
_WELL_INSIDE = 0.8


def refiner_loss(
    refiner: Refiner, examples: Sequence[Example], rng: Generator, batch: int
) -> Tensor:
    """The loss of `batch` random glimpses. Every landmark that a patch shows is taught."""
    labelled = np.array([np.isfinite(example.points[:, 0]) for example in examples])
    landmarks = np.resize(rng.permutation(np.flatnonzero(labelled.any(axis=0))), batch)
    drawn = [
        _draw(examples[rng.choice(np.flatnonzero(labelled[:, index]))], index, refiner.steps, rng)
        for index in landmarks
    ]
    like = next(refiner.parameters())
    glimpses, targets = (
        torch.from_numpy(np.stack(part)).to(like) for part in zip(*drawn, strict=True)
    )
    known = targets[..., 0].isfinite()
    targets = targets.nan_to_num()
    own = torch.eye(labelled.shape[1]).to(like)[landmarks]

    votes = refiner(glimpses)
    loss = weighted_mean(length(refiner.fuse(votes)[0] - targets), own)
    for vote, reach in zip(votes, refiner.reaches, strict=True):
        visible = known & (targets.abs().amax(-1) < reach * _WELL_INSIDE)
        weights = torch.maximum(own, visible * _NEIGHBOUR_WEIGHT)
        loss = loss + voting_loss(vote, targets / reach, weights)
    return loss


def _draw(
    example: Example, landmark: int, steps: Sequence[float], rng: Generator
) -> tuple[Array, Array]:
    axes = example.axes @ random_axes(rng, degrees=11, zoom=0.13, shear=0.06)
    miss = rng.normal(0, 6.0 if rng.random() < 0.2 else 2.0, 2)
    centre = example.points[landmark] + axes @ miss
    machine = Appearance.draw(rng)
    patches = take_glimpse(example.pyramid, centre, axes, steps)
    glimpse = np.stack(
        [machine.apply(patch, step, rng) for patch, step in zip(patches, steps, strict=True)]
    )
    if rng.random() < 0.15:
        _cut_off(glimpse, miss, steps, rng)
    return standardised(glimpse), (example.points - centre) @ np.linalg.inv(axes).T


def _cut_off(glimpse: Array, miss: Array, steps: Sequence[float], rng: Generator) -> None:
    """Ends the picture near the landmark, or just short of it, with nothing or a plain border."""
    across = random_axes(rng, degrees=180, zoom=0, shear=0)
    low, high = np.full(2, -np.inf), np.array([rng.uniform(-4, 22), np.inf])
    fill = rng.choice([np.nan, np.nan, 0.0, 1.0, rng.random()])
    for patch, step in zip(glimpse, steps, strict=True):
        patch[~inside(across @ miss, across * step, PATCH_SIZE, low, high)] = fill
