"""Finds the teeth of a located arch: separates and numbers what the segmenter's maps show."""

from collections.abc import Mapping
from itertools import product
from typing import NamedTuple, Protocol

import cv2
import numpy as np
import torch
from scipy import ndimage, sparse
from torch import Tensor
from torch.nn import functional

from foveadent.arrays import Array
from foveadent.imaging.intensity import standardised
from foveadent.panoramic import arch
from foveadent.panoramic.notation import MILK, kind_of, place_of
from foveadent.panoramic.numbering import assign_labels, rival_numbers

# In pixels of `ARCH_WINDOW`. Pairs are x and y.
_VOTE_SPREAD = np.array([1.8, 4.5])
_PEAK_REACH = np.array([3, 9])
_LEAST_PEAK = 0.25  # Votes a pixel
_WHOLE_TOOTH = 300
_SMALLEST_TOOTH = 70
_FARTHEST_VOTE = 7.0  # In spreads
_BLUR_REACH = 4
_LARGEST_DRIFT = 5.0  # In the arch's plane
_NO_CHANCE = 1e-12  # Products of smaller ones are denormal, which is several times slower.


class FoundTeeth(NamedTuple):
    labels: Array  # uint8, of `notation.LABELS`
    scores: dict[int, float]  # By label
    shown: Array | None = None  # Coarsely, the probability that the film shows the patient
    rivals: Mapping[int, int] = {}  # The other place that a tooth may well have, by its own


class ToothNetwork(Protocol):
    window: arch.ArchWindow
    needs_exact_frame: bool

    def find_teeth(self, view: Tensor, *, thorough: bool) -> FoundTeeth: ...


@torch.inference_mode()
def find_teeth(network: ToothNetwork, pixels: Array, frame: Array) -> tuple[FoundTeeth, Array]:
    """The teeth in the network's window, and the frame that they were seen through.

    The teeth themselves correct `frame`, and a second pass follows if the network needs it.
    """

    def segment(through: Array, *, thorough: bool) -> FoundTeeth:
        view = standardised(arch.sample(pixels, arch.apply(through, network.window.grid())))
        return network.find_teeth(torch.from_numpy(view), thorough=thorough)

    teeth = segment(frame, thorough=not network.needs_exact_frame)
    to_image = arch.compose(frame, network.window.to_plane)
    fitted = arch.fit_frame(arch.apply(to_image, arch.place_centroids(teeth.labels)), frame)
    drift = arch.apply(arch.compose(arch.inverse(frame), fitted), arch.CORNERS) - arch.CORNERS
    if network.needs_exact_frame or np.abs(drift).max() > _LARGEST_DRIFT:
        return segment(fitted, thorough=True), fitted
    return teeth, frame


def project_labels(labels: Array, to_image: Array, shape: tuple[int, ...]) -> Array:
    """A label map carried by an affine map into an image of `shape`, with smooth outlines."""
    result, strongest = np.zeros(shape, np.uint8), np.full(shape, 118, np.uint8)
    boxes = {number: box for number, box in enumerate(ndimage.find_objects(labels), 1) if box}
    for number, (rows, columns) in boxes.items():
        box = product((columns.start - 2.0, columns.stop + 1), (rows.start - 2, rows.stop + 1))
        corners = np.clip(arch.apply(to_image, np.array([*box])), 0, shape[::-1])
        low, high = corners.min(axis=0).astype(int), np.ceil(corners.max(axis=0)).astype(int)
        if (high > low).all():
            left, top = max(columns.start - _BLUR_REACH, 0), max(rows.start - _BLUR_REACH, 0)
            near = labels[top : rows.stop + _BLUR_REACH, left : columns.stop + _BLUR_REACH]
            soft = cv2.GaussianBlur((near == number) * np.uint8(255), (0, 0), 0.8)
            to_part = np.column_stack([to_image[:, :2], to_image @ [left, top, 1] - low])
            strength = cv2.warpAffine(soft, to_part, (high - low).tolist())
            part = np.s_[low[1] : high[1], low[0] : high[0]]
            result[part][strength > strongest[part]] = number
            strongest[part] = np.maximum(strongest[part], strength)
    return result


def separate_teeth(
    tooth: Array,
    edge: Array,
    offsets: Array,
    numbers: Array,
    kinds: Array | None = None,
    *,
    zoom: float | None = None,
) -> FoundTeeth:
    """Takes probabilities (rows, columns), `offsets` (2, ...), `numbers` (32, ...) and `kinds`
    (4, ...), without which all teeth are permanent. The last two may be coarser. `zoom` is how much
    finer the pixels are than those of `ARCH_WINDOW`, if the maps cover another part of the plane.

    Each tooth pixel votes for its tooth's centroid. The peaks of the vote are numbered, and each
    pixel then joins the numbered tooth that best fits its vote and its own idea of its number.
    """
    zoom, labels = zoom or tooth.shape[1] / arch.ARCH_WINDOW.width, np.zeros(tooth.shape, np.uint8)
    rows, columns = np.divmod(np.flatnonzero(tooth > 0.5), tooth.shape[1])
    votes = np.column_stack([columns, rows]) + offsets[:, rows, columns].T
    sureness = tooth[rows, columns]
    peaks = _peaks(votes, sureness * (1 - edge[rows, columns]), tooth.shape, zoom)
    if not len(peaks):
        return FoundTeeth(labels, {})
    places = _at(numbers.clip(_NO_CHANCE), rows, columns, tooth.shape)
    natures = np.ones((len(rows), 1)) if kinds is None else _at(kinds, rows, columns, tooth.shape)
    distances = _distances(*(each / (zoom * _VOTE_SPREAD) for each in (votes, peaks)))
    members = sparse.csc_array(  # (peaks, pixels): each pixel's sureness, at its nearest peak
        (sureness, distances.argmin(axis=1), np.arange(len(rows) + 1)), distances.shape[::-1]
    )
    areas = members.sum(axis=1)
    peak_places, peak_kinds = (
        members @ p / np.maximum(areas, 1)[:, None] for p in (places, natures)
    )
    wholeness = np.minimum(areas / (_WHOLE_TOOTH * zoom**2), 1)
    assigned = assign_labels(peaks[:, 0], peak_places, peak_kinds, wholeness)
    if not assigned:
        return FoundTeeth(labels, {})
    chosen, values = list(assigned.values()), np.array(list(assigned))
    misfit = distances.take(chosen, axis=1) - 0.5 * np.log(places @ peak_places[chosen].T + 1e-4)
    best = misfit.argmin(axis=1)
    labels[rows, columns] = values[best] * (misfit[np.arange(len(best)), best] < _FARTHEST_VOTE)
    for label in assigned:
        _clear_specks(labels, label, _SMALLEST_TOOTH * zoom**2)
    final = labels[rows, columns]
    scores = {
        label: float(
            np.mean(sureness[own] * places[own, arch.SLOT[label]] * natures[own, arch.KIND[label]])
        )
        for label in assigned
        if len(own := np.flatnonzero(final == label))
    }
    chances = {place_of(n): peak_places[assigned[n]] for n in scores if kind_of(n) != MILK}
    return FoundTeeth(labels, scores, rivals=rival_numbers(chances))


def _at(maps: Array, rows: Array, columns: Array, shape: tuple[int, ...]) -> Array:
    """Coarse `maps` (channels, ...) at these pixels of a raster of `shape`: (pixels, channels)."""
    places = np.column_stack([(2 * columns + 1) / shape[1], (2 * rows + 1) / shape[0]]) - 1
    coarse, grid = (torch.tensor(each, dtype=torch.float32)[None] for each in (maps, places[None]))
    found = functional.grid_sample(coarse, grid, padding_mode="border", align_corners=False)
    return found[0, :, 0].T.contiguous().numpy()


def _distances(first: Array, second: Array) -> Array:
    """Of points (n, 2) and (m, 2), in single precision: (n, m)."""
    x, y = map(np.subtract.outer, first.T.astype(np.float32), second.T.astype(np.float32))
    return np.asarray(cv2.magnitude(x, y))


def _peaks(votes: Array, weights: Array, shape: tuple[int, ...], zoom: float) -> Array:
    cells = np.clip(np.round(votes[:, ::-1]).astype(int), 0, np.subtract(shape, 1))
    counts = np.zeros(shape, np.float32)
    np.add.at(counts, tuple(cells.T), weights)
    across, down = _VOTE_SPREAD * zoom
    density = cv2.GaussianBlur(counts, (0, 0), across, sigmaY=down)
    reach = np.ones(2 * np.round(_PEAK_REACH[::-1] * zoom).astype(int) + 1, np.uint8)
    is_peak = (density == cv2.dilate(density, reach)) & (density > _LEAST_PEAK)
    return np.argwhere(is_peak)[:, ::-1]


def _clear_specks(labels: Array, label: int, smallest: float) -> None:
    left, top, width, height = cv2.boundingRect((labels == label).view(np.uint8))
    if not width:
        return
    box = labels[top : top + height, left : left + width]
    mask = box == label
    _, parts, statistics, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    areas = statistics[:, cv2.CC_STAT_AREA] * (np.arange(len(statistics)) > 0)
    box[mask & (areas < max(0.25 * areas.max(), smallest))[parts]] = 0
