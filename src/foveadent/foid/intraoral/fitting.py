"""Lays one tooth of an intraoral film on another film, whose beam came from another angle."""

from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from foveadent.arrays import Array
from foveadent.foid.scan import Scan
from foveadent.panoramic.notation import FDI_NUMBERS

# Lengths are in pixels of `Scan.detail`, which is half the scan's size. Pairs are x and y.
_HALF = np.array([18, 34])
_PLAY = np.array([8, 14])
_REACH = 48  # Of the window, however it is stretched
# With the tooth comes the edge of its neighbours and of its socket.
_RIM = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9))
_LEAST_AREA = 120
_ROUNDS = 5
_STIFFNESS = 0.012  # Against each further stretch or shear
_TRIED = np.array(
    [
        [[across, shear], [0, down]]
        for across, down, shear in product(
            (0.88, 1, 1.14), (0.8, 0.9, 1, 1.12, 1.25), (-0.15, 0, 0.15)
        )
    ],
    np.float32,
)
_GRID = np.dstack(np.meshgrid(*(np.arange(-half, half + 1.0) for half in _HALF))).astype(np.float32)


_COARSE_GRIDS = np.einsum("nij,pj->npi", np.linalg.inv(_TRIED), _GRID[::2, ::2].reshape(-1, 2))


class ToothFit(NamedTuple):
    """`here` and `there` are places (n, 2) on the tooth, in the two scans. `area` is how many
    pixels the `correlation` rests on.
    """

    correlation: float
    area: int
    here: Array
    there: Array


class ToothTemplate:
    """A tooth of `scan`, stretched and sheared in many ways."""

    def __init__(self, scan: Scan, slot: int) -> None:
        self._centre = scan.points[slot] / 2
        corner = np.maximum(self._centre.astype(int) - _REACH, 0)
        near = np.s_[corner[1] : corner[1] + 2 * _REACH, corner[0] : corner[0] + 2 * _REACH]
        centre, detail = (self._centre - corner).astype(np.float32), scan.detail[near]
        tooth = (scan.labels[::2, ::2][near] == FDI_NUMBERS[slot]).astype(np.uint8)
        shown = cv2.erode((detail != 0).astype(np.uint8), np.ones((3, 3), np.uint8))
        mask = (cv2.dilate(tooth, _RIM) * shown).astype(np.float32)
        own, inside = _at(detail, centre + _GRID), _at(mask, centre + _GRID) > 0.99
        self._places, self._values = _GRID[inside], own[inside]
        self._middle = self._places.mean(0) if inside.any() else np.zeros(2, np.float32)
        down, across = (each[inside] for each in np.gradient(own))
        x, y = (self._places - self._middle).T
        self._slopes = np.column_stack([across * x, across * y, across, down * x, down * y, down])
        places = cv2.transform(_COARSE_GRIDS, np.column_stack([np.eye(2), centre]))
        tried, self._coarse_masks = _at(detail * mask, places), _at(mask, places)
        self._coarse = tried / np.maximum(np.linalg.norm(tried, axis=1, keepdims=True), 1e-6)

    def fit(self, other: Scan, slot: int) -> ToothFit | None:
        """On that tooth of `other`. None if the two share too little of it."""
        if len(self._values) < _LEAST_AREA:
            return None
        warp = self._roughly(other.detail, other.points[slot] / 2)
        start = warp[:, :2].copy()
        for _ in range(_ROUNDS):
            warp = self._refined(other.detail, warp, start)
        theirs = self._sampled(other.detail, warp)
        both = theirs != 0
        if both.sum() < _LEAST_AREA:
            return None
        ours, theirs = (each[both] - each[both].mean() for each in (self._values, theirs))
        correlation = ours @ theirs / max(np.linalg.norm(ours) * np.linalg.norm(theirs), 1e-6)
        shared = self._places[both]
        spread = shared.mean(0) + 1.2 * shared.std(0) * np.array([[0, -1], [0, 1], [-1, 0], [1, 0]])
        there = (spread - self._middle) @ warp[:, :2].T + warp[:, 2]
        return ToothFit(float(correlation), int(both.sum()), 2 * (spread + self._centre), 2 * there)

    def _roughly(self, detail: Array, centre: Array) -> Array:
        """The best of `_TRIED` at any shift, as an affine map from about the tooth's middle."""
        size = 2 * (_HALF + _PLAY) + 1
        area = cv2.getRectSubPix(detail, size.tolist(), centre.tolist())[::2, ::2]
        windows = sliding_window_view(area, tuple(_HALF[::-1] + 1))
        flat = windows.reshape(-1, self._coarse.shape[1])
        fits = flat @ self._coarse.T / np.sqrt(np.square(flat) @ self._coarse_masks.T + 1)
        row, column, tried = np.unravel_index(fits.argmax(), (*windows.shape[:2], len(_TRIED)))
        shift = centre + 2 * np.array([column, row]) - _PLAY
        return np.column_stack([_TRIED[tried], shift + _TRIED[tried] @ self._middle])

    def _refined(self, detail: Array, warp: Array, start: Array) -> Array:
        """One inverse compositional step of Lucas and Kanade's method."""
        theirs = self._sampled(detail, warp)
        both = theirs != 0
        gain = np.linalg.norm(self._values[both]) / max(float(np.linalg.norm(theirs)), 1e-6)
        slopes = self._slopes[both]
        stiffness = 1e-3 + _STIFFNESS * np.array([1, 1, 0, 1, 1, 0]) * 100 * len(slopes)
        strain = np.column_stack([np.linalg.solve(start, warp[:, :2]) - np.eye(2), [0, 0]]).ravel()
        pull = slopes.T @ (gain * theirs - self._values)[both] + stiffness * strain
        step = np.linalg.solve(slopes.T @ slopes + np.diag(stiffness), pull).reshape(2, 3)
        return np.asarray(warp @ np.linalg.inv(np.eye(3) + np.vstack([step, [0, 0, 0]])))

    def _sampled(self, detail: Array, warp: Array) -> Array:
        return np.asarray(
            _at(detail, ((self._places - self._middle) @ warp[:, :2].T + warp[:, 2])[None])[0]
        )


def _at(image: Array, places: Array) -> Array:
    return cv2.remap(image, places.astype(np.float32), None, cv2.INTER_LINEAR)  # type: ignore[call-overload]
