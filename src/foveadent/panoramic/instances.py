"""Turns the segmenter's maps into separate, numbered teeth."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from foveadent.arrays import Array
from foveadent.panoramic.dentition import FDI_NUMBERS
from foveadent.panoramic.numbering import assign_slots

# In pixels of the arch's window. Pairs are x and y.
_VOTE_SPREAD = np.array([1.8, 4.5])
_PEAK_REACH = np.ones((19, 7), np.uint8)
_LEAST_PEAK = 0.25  # Votes a pixel
_WHOLE_TOOTH = 300
_SMALLEST_TOOTH = 70
_FARTHEST_VOTE = 7.0  # In spreads


class Teeth(NamedTuple):
    labels: Array  # uint8 FDI numbers
    scores: dict[int, float]  # By FDI number


def separate_teeth(tooth: Array, edge: Array, offsets: Array, numbers: Array) -> Teeth:
    """Takes probabilities (rows, columns), `offsets` (2, ...) and `numbers` (32, ...).

    Each tooth pixel votes for its tooth's centroid. The peaks of the vote are numbered, and each
    pixel then joins the numbered tooth that best fits its vote and its own idea of its number.
    """
    rows, columns = np.nonzero(tooth > 0.5)
    votes = np.column_stack([columns, rows]) + offsets[:, rows, columns].T
    chances, sureness = numbers[:, rows, columns].T, tooth[rows, columns]
    peaks = _peaks(votes, sureness * (1 - edge[rows, columns]), tooth.shape)
    labels = np.zeros(tooth.shape, np.uint8)
    if not len(peaks):
        return Teeth(labels, {})
    distances = cdist(votes / _VOTE_SPREAD, peaks / _VOTE_SPREAD)
    members = (distances.argmin(axis=1) == np.arange(len(peaks))[:, None]) * sureness
    areas = members.sum(axis=1)
    looks = members @ chances / np.maximum(areas, 1)[:, None]
    slots = assign_slots(peaks[:, 0], looks, np.minimum(areas / _WHOLE_TOOTH, 1))
    if not slots:
        return Teeth(labels, {})
    chosen, fdi = list(slots.values()), np.array(FDI_NUMBERS)[list(slots)]
    misfit = distances[:, chosen] - 0.5 * np.log(chances @ looks[chosen].T + 1e-4)
    labels[rows, columns] = np.where(
        misfit.min(axis=1) < _FARTHEST_VOTE, fdi[misfit.argmin(axis=1)], 0
    )
    scores = {}
    for number, slot in zip(fdi.tolist(), slots, strict=True):
        left, top, width, height = cv2.boundingRect((labels == number).view(np.uint8))
        box = np.s_[top : top + height, left : left + width]
        if width and (mask := _keep_main_parts(labels[box], number)).any():
            scores[number] = float((tooth[box][mask] * numbers[slot][box][mask]).mean())
    return Teeth(labels, scores)


def _peaks(votes: Array, weights: Array, shape: tuple[int, ...]) -> Array:
    cells = np.clip(np.round(votes[:, ::-1]).astype(int), 0, np.subtract(shape, 1))
    counts = np.zeros(shape, np.float32)
    np.add.at(counts, tuple(cells.T), weights)
    density = cv2.GaussianBlur(counts, (0, 0), _VOTE_SPREAD[0], sigmaY=_VOTE_SPREAD[1])
    is_peak = (density == cv2.dilate(density, _PEAK_REACH)) & (density > _LEAST_PEAK)
    return np.argwhere(is_peak)[:, ::-1]


def _keep_main_parts(labels: Array, number: int) -> Array:
    """Clears a tooth's specks from `labels`, and returns the mask of what is left."""
    mask = labels == number
    _, parts, statistics, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    areas = statistics[:, cv2.CC_STAT_AREA] * (np.arange(len(statistics)) > 0)
    kept = (areas >= max(0.25 * areas.max(), _SMALLEST_TOOTH))[parts]
    labels[mask & ~kept] = 0
    return np.asarray(kept)
