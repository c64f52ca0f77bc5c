"""Registers two scans with a smooth deformation that lets the jaws move separately."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import cv2
import numpy as np
from propcache import cached_property
from scipy.spatial.distance import cdist

from foveadent.arrays import Array
from foveadent.foid.normalisation import bite_height
from foveadent.foid.scan import BITE, HEIGHT, TEETH, WIDTH, Scan

_MOST_ANCHORS = 120
_CELL = 16  # The deformation is computed on a grid this coarse, and interpolated.
_KEYPOINT_ERROR, _CENTROID_ERROR = 2.0, 5.0


@dataclass(frozen=True, eq=False)
class Deformation:
    """Says where each place on `scan` lies on the other: a Gaussian process on displacement."""

    scan: Scan
    anchors: Array
    weights: Array

    def carry(self, points: Array) -> Array:
        """Takes positions (n, 2) on `scan` to the other scan."""
        return np.asarray(
            points + _kernel(_with_jaw(self.scan, points), self.anchors) @ self.weights
        )

    def field(self, *, shrink: int = 1) -> Array:
        """The map for `cv2.remap` that lays the other scan on `scan`, both at 1 / `shrink` size."""
        field: Array = cv2.resize(self._moves / shrink, (WIDTH // shrink, HEIGHT // shrink))
        field += _places(shrink)
        return field

    def laid_over(self, image: Array, *, shrink: int = 1) -> Array:
        """The other scan's `image`, at 1 / `shrink` size, bent to fit `scan`."""
        return bent(image, self.field(shrink=shrink))

    @cached_property
    def _moves(self) -> Array:
        cells = np.moveaxis(np.mgrid[: HEIGHT // _CELL, : WIDTH // _CELL][::-1], 0, -1)
        centres = cells.reshape(-1, 2) * _CELL + (_CELL - 1) / 2
        return np.asarray((self.carry(centres) - centres).reshape(cells.shape), np.float32)


def bent(image: Array, field: Array, *, beyond: float = 0) -> Array:
    """The `image` at each place of a deformation's `field`, or of a part of one."""
    no_second_map: Any = None
    return cv2.remap(image, field, no_second_map, cv2.INTER_LINEAR, borderValue=(beyond,))


def register(scan: Scan, other: Scan, here: Array, there: Array) -> Deformation:
    """Fits matched keypoints, `here` to `there`, and more loosely teeth of the same number.

    Anchors that disagree with the rest lose their weight, so wrong numbers do no harm. An
    intraoral film's may all be wrong, and are not used.
    """
    stride = len(here) // _MOST_ANCHORS + 1
    teeth = np.flatnonzero((scan.present & other.present)[:TEETH])
    teeth = teeth[:0] if scan.intraoral or other.intraoral else teeth
    start = np.concatenate([here[::stride], scan.points[teeth]])
    moves = np.concatenate([there[::stride], other.points[teeth]]) - start
    error = np.repeat([_KEYPOINT_ERROR, _CENTROID_ERROR], [len(start) - len(teeth), len(teeth)])
    anchors = _with_jaw(scan, start)
    covariance, variance = _kernel(anchors, anchors), (3 * error) ** 2
    for _ in range(4):
        weights = np.linalg.solve(covariance + np.diag(variance), moves)
        variance = (
            error**2 + np.sum((moves - covariance @ weights) ** 2, axis=1) ** 2 / error**2 / 4
        )
    return Deformation(scan, anchors, weights)


@cache
def _places(shrink: int) -> Array:
    """Each pixel's own x and y."""
    y, x = np.indices((HEIGHT // shrink, WIDTH // shrink), np.float32)
    return np.dstack([x, y])


def _with_jaw(scan: Scan, points: Array) -> Array:
    """Adds a third coordinate, which runs from -1 in the maxilla to 1 in the mandible."""
    jaw = np.tanh((points[:, 1] - bite_height(scan, points[:, 0])) / 10)
    return np.column_stack([points - BITE, jaw])


def _kernel(first: Array, second: Array) -> Array:
    """The covariance of displacements: a shift, an affine part, and a bend within each jaw."""
    scale = np.array([1 / 90, 1 / 130, 0.6])
    bend = np.exp(-0.5 * cdist(first * scale, second * scale, "sqeuclidean").astype(np.float32))
    linear = np.array([0.1, 0.1, 6.0])
    return np.asarray(40**2 + (first * linear) @ (second * linear).T + 7**2 * bend)
