"""Glimpses: stacks of equally sized patches, each wider and coarser than the last."""

from collections.abc import Sequence

import cv2
import numpy as np

from foveadent.arrays import Array
from foveadent.fovea.pyramid import Pyramid

PATCH_SIZE = 64
_CONTRAST_FLOOR = 0.02  # Keeps the noise of an empty patch from being amplified.


def rotation(degrees: float) -> Array:
    """Turns x towards y, which is clockwise on screen."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, -sin], [sin, cos]])


def take_glimpse(
    pyramid: Pyramid, centre: Array, axes: Array, steps: Sequence[float], *, oversample: int = 2
) -> Array:
    """Patches (levels, 64, 64) about `centre`, NaN outside the frame.

    `axes` takes the glimpse's units to the plane, and so carries its rotation and scale.
    `steps` is each level's pixel size in those units.
    """
    return np.stack(
        [pyramid.sample(centre, axes * step, PATCH_SIZE, oversample=oversample) for step in steps]
    )


def outlines(centre: Array, axes: Array, steps: Sequence[float]) -> Array:
    """The corners of each of a glimpse's patches in the plane, (levels, 4, 2)."""
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * PATCH_SIZE / 2 @ axes.T
    return np.stack([centre + corners * step for step in steps])


def standardised(patches: Array) -> Array:
    """Each patch with zero mean and about unit deviation, and zero outside the frame."""
    result = np.array(patches, dtype=np.float32, order="C")
    for patch in result.reshape(-1, *result.shape[-2:]):
        unseen = np.isnan(patch)
        if not unseen.all():
            mean, deviation = cv2.meanStdDev(patch[~unseen] if unseen.any() else patch)
            patch -= mean.item()
            patch /= deviation.item() + _CONTRAST_FLOOR
        patch[unseen] = 0
    return result
