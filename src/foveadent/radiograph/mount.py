"""Finds the films in a picture of a mount, where a dentist keeps several intraoral ones."""

import math
from collections.abc import Iterator
from itertools import combinations, pairwise, product
from typing import NamedTuple

import cv2
import numpy as np

from foveadent.arrays import Array

_LONGEST_SIDE, _SHORTEST_FILM = 900, 40  # Pixels, as it is searched
_MOST_OBLONG = 2.3  # A size 3 bitewing is twice as wide as high.
_HALF_A_BITEWING = 1.9
_LEAST_SHARE = 0.3  # Of the largest film's area. Anything smaller is a label.
_LEAST_COVER, _SQUARENESS = 0.2, 0.86
_SLIGHT = 0.015  # So much of their boxes may overlap, if the mount was scanned askew.


class Box(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def around(cls, shape: Array) -> "Box":
        """Of an outline, or of the pixels of a uint8 image that are not 0."""
        left, top, width, height = cv2.boundingRect(shape)
        return cls(left, top, left + width, top + height)

    @property
    def sides(self) -> tuple[int, int]:
        return self.right - self.left, self.bottom - self.top

    @property
    def area(self) -> int:
        return self.sides[0] * self.sides[1]

    def of(self, pixels: Array) -> Array:
        return pixels[self.top : self.bottom, self.left : self.right]


def find_films(pixels: Array) -> list[Box]:
    """Row by row. A picture that is no mount is one film, without any plain margin.

    Films lie apart on a plain ground of any shade, or meet along straight seams.
    """
    zoom = min(_LONGEST_SIDE / max(pixels.shape), 1)
    size = [max(round(side * zoom), 1) for side in pixels.shape[::-1]]
    small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    small = (small - small.min()) / max(float(np.ptp(small)), 1e-6)
    whole = Box(0, 0, *size)
    layouts = [*(_apart(small, level) for level in _grounds(small)), [whole]]
    cuts = ([part for box in each for part in _cut(small, box)] for each in layouts)
    layouts = [_films([b for b in each if not _is_blank(b.of(small))], whole) for each in cuts]
    films = next((each for each in layouts if each[1:]), None) or max(layouts, key=len) or [whole]
    row = min(each.sides[1] for each in films) / 2
    films = sorted(
        films, key=lambda film: (sum(each.top + row < film.top for each in films), film.left)
    )
    scale = np.tile(np.divide(pixels.shape[::-1], size), 2)
    return [Box(*np.multiply(each, scale).round().astype(int).tolist()) for each in films]


def _grounds(small: Array) -> list[float]:
    """The shades that the mount may have: those of the rows and columns that are flat."""
    ordered = (np.sort(each, axis=0) for each in (small[::2, ::2], small[::2, ::2].T))
    lines = (each[len(each) * np.array([1, 5, 9]) // 10] for each in ordered)
    flat = np.concatenate([middle[high - low < 0.05] for low, middle, high in lines])
    shades = np.round(flat * 16)
    commonest = sorted(set(shades), key=lambda shade: -np.sum(shades == shade))[:2]
    return [float(np.median(flat[shades == shade])) for shade in commonest]


def _apart(small: Array, level: float) -> list[Box]:
    """Of what stands out from a ground of that `level`. Empty if any of it is not rectangular."""
    away = np.abs(small - level)
    grain = np.median(away[away < 0.05]) if (away < 0.05).any() else 0
    shown = (away > np.clip(4 * grain, 0.012, 0.06)).astype(np.uint8)
    shown = cv2.morphologyEx(shown, cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))  # Drops lettering
    outlines = cv2.findContours(shown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    largest = max(map(cv2.contourArea, outlines), default=0)
    parts = [each for each in outlines if cv2.contourArea(each) > 0.04 * largest][:200]
    while pair := next(
        (
            p
            for p in combinations(range(len(parts)), 2)
            if _is_one(*(Box.around(parts[n]) for n in p))
        ),
        None,
    ):
        parts[pair[0]] = np.concatenate([parts[pair[0]], parts.pop(pair[1])])
    most = max((Box.around(each).area for each in parts), default=0)
    films = [each for each in parts if Box.around(each).area >= _LEAST_SHARE * most]
    squareness = [
        cv2.contourArea(cv2.convexHull(each)) / max(math.prod(cv2.minAreaRect(each)[1]), 1)
        for each in films
    ]
    boxes = list(map(Box.around, films))
    is_apart = not any(_overlap(*pair) > _SLIGHT for pair in combinations(boxes, 2))
    return boxes if boxes and is_apart and np.median(squareness) > _SQUARENESS else []


def _shared(first: Box, second: Box) -> Array:
    """How far they overlap, across and down. It is negative where there is a gap."""
    return np.asarray(np.minimum(first[2:], second[2:]) - np.maximum(first[:2], second[:2]))


def _overlap(first: Box, second: Box) -> float:
    return float(_shared(first, second).clip(0).prod() / min(first.area, second.area))


def _is_one(first: Box, second: Box) -> bool:
    """The air between a bitewing's jaws may be as black as the mount, and part it in two."""
    shared, sides = _shared(first, second), np.array([first.sides, second.sides])
    along = int(shared.argmax())
    length, heights = sides[:, along].max(), sides[:, 1 - along]
    is_in_line = shared[along] > 0.6 * length > 0.6 * _HALF_A_BITEWING * heights.max()
    is_close = heights.sum() - shared[1 - along] < 0.9 * length
    return bool(_overlap(first, second) > 0.15 or (is_in_line and is_close))


def _cut(small: Array, box: Box) -> list[Box]:
    """Into the grid of the seams that run right across it. A wire or a row of crowns can pass for
    a seam, so it stays whole unless every part has a film's shape.
    """
    pixels = box.of(small)
    parts = [
        Box(box.left + left, box.top + top, box.left + right, box.top + bottom)
        for (top, bottom), (left, right) in product(_strips(pixels), _strips(pixels.T))
    ]
    return parts if parts and all(map(_has_film_shape, parts)) else [box]


def _strips(pixels: Array) -> Iterator[tuple[int, int]]:
    """The first and the last row of each, without those that are blank."""
    spans = pairwise([0, *_seams(pixels), len(pixels)])
    wide = [(low, high) for low, high in spans if high - low >= _SHORTEST_FILM]
    filled = [(low, high) for low, high in wide if not _is_blank(pixels[low:high])]
    usual = np.median([high - low for low, high in filled] or [1])
    for low, high in filled:
        # Where a left and a right film meet, their likeness can hide the seam.
        is_double = len(filled) > 1 and high - low > _MOST_OBLONG * pixels.shape[1]
        count = max(round((high - low) / usual - 0.3), 1 + is_double)
        yield from pairwise(np.linspace(low, high, count + 1).round().astype(int).tolist())


def _is_blank(pixels: Array) -> bool:
    """Within its edges, and apart from any grain."""
    top, left = np.array(pixels.shape) // 12
    inner = pixels[top : len(pixels) - top, left : pixels.shape[1] - left]
    return bool(cv2.blur(inner, (9, 9)).std() < 0.02)


def _has_film_shape(box: Box) -> bool:
    return _SHORTEST_FILM <= min(box.sides) >= max(box.sides) / _MOST_OBLONG


def _seams(pixels: Array) -> list[int]:
    """The rows at which most columns jump, by much more than they change just above and below."""
    if min(pixels.shape) < _SHORTEST_FILM:
        return []
    smooth = cv2.blur(np.ascontiguousarray(pixels), (5, 1))
    jumps = np.abs(smooth[2:] - smooth[:-2])
    reach = np.array([[1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1]], np.uint8).T
    share = np.mean(jumps > 1.5 * cv2.dilate(jumps, reach) + 0.008, axis=1)
    is_peak = share == cv2.dilate(share[:, None], np.ones((9, 1), np.uint8))[:, 0]
    # A short line may follow one edge of a tooth by chance.
    rows = np.flatnonzero(is_peak & (share > 0.35 + 40 / pixels.shape[1])) + 1
    return [row for row in rows.tolist() if 4 < row < len(pixels) - 4]


def _films(boxes: list[Box], whole: Box) -> list[Box]:
    """Without the labels and the margins. Empty unless the rest look like a set of films."""
    largest = max((each.area for each in boxes), default=0)
    films = [each for each in boxes if each.area >= _LEAST_SHARE * largest]
    fits = all(map(_has_film_shape, films))
    return films if fits and sum(e.area for e in films) > _LEAST_COVER * whole.area else []
