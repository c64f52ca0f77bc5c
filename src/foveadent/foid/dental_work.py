"""Proposes, for each tooth of one film, the dental work that it shows.

Only what is radiopaque is found, so most resin is not. The limits were set by looking at films.
"""

from collections.abc import Iterator
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from foveadent.arrays import Array
from foveadent.foid.scan import Scan
from foveadent.panoramic.notation import LOWER_ARCH, PERMANENT, UPPER_ARCH

# Lengths are in pixels of a scan, and steps in its grey levels.
_VIEW = np.array([72, 168])
_EDGE_ROW = 12
_CROWN_HEIGHT = 40
_RADIOPAQUE, _LEAST_STEP, _LEAST_AREA = 0.55, 50, 28
_BULKY = 13  # No bracket or wire holds a square of so many pixels.
_COVERED, _COVERED_ROWS = 0.62, 20  # Porcelain leaves a rim that is hardly radiopaque.
_BRACKET_CONTRAST, _FEWEST_BRACKETS = 0.42, 4
_MARGIN = 12
_BESIDE = np.ones((1, 3), np.uint8)
_CANAL, _CANAL_IF_RESTORED = 30, 17  # Few root fillings lack a restoration above them.


class Work(StrEnum):
    FILLING = "filling"
    CROWN = "crown"
    ROOT_FILLING = "root filling"
    IMPLANT = "implant"
    PONTIC = "pontic"


RESTORATIONS = frozenset({Work.FILLING, Work.CROWN})


class _View(NamedTuple):
    """A tooth with its crown at the top and its axis down the middle."""

    pixels: Array
    opacity: Array
    tooth: Array


@lru_cache(32)
def dental_work(scan: Scan) -> dict[int, tuple[Work, ...]]:
    """By the FDI number of each place that shows any."""
    found: dict[int, tuple[Work, ...]] = {}
    for arch in (UPPER_ARCH, LOWER_ARCH):
        braced = has_brackets(scan, arch)
        for fdi in arch:
            if (kind := scan.kind_at(fdi)) != PERMANENT:
                found[fdi] = (Work(kind),)
            elif view := _view(scan, fdi):
                found[fdi] = tuple(_work_in(view, braced=braced and fdi % 10 < 8))
    return {fdi: work for fdi, work in found.items() if work}


def _work_in(view: _View, *, braced: bool) -> Iterator[Work]:
    metal = _restoration(view)
    if is_restored := metal.any() and (not braced or cv2.erode(metal, _square(_BULKY)).any()):
        yield Work.CROWN if _covered_rows(view, metal) >= _COVERED_ROWS else Work.FILLING
    if _canal_contrast(view) >= (_CANAL_IF_RESTORED if is_restored else _CANAL):
        yield Work.ROOT_FILLING


def _view(scan: Scan, fdi: int) -> _View | None:
    tooth = (scan.labels == fdi).view(np.uint8)
    near = window(scan, fdi)
    if (outline := cv2.findNonZero(tooth[near])) is None:
        return None
    corner = near[1].start, near[0].start
    points = outline.reshape(-1, 2)[:: -1 if fdi in UPPER_ARCH else 1] + corner
    third = len(points) // 3 + 1
    crown = points[:third].mean(0)
    down = points[-third:].mean(0) - crown + [0, -1 if fdi in UPPER_ARCH else 1]
    down /= np.linalg.norm(down)
    axes = np.column_stack([down[::-1] * [1, -1], down])
    edge = crown + down * np.percentile((points - crown) @ down, 1)
    matrix = np.column_stack([axes, edge - axes @ [_VIEW[0] / 2, _EDGE_ROW]])
    pixels, opacity, tooth = (
        cv2.warpAffine(each, matrix, _VIEW.tolist(), flags=way | cv2.WARP_INVERSE_MAP)
        for each, way in zip((scan.pixels, scan.opacity, tooth), (1, 1, 0), strict=True)
    )
    shown = cv2.erode((pixels > 0).view(np.uint8), _square(5))
    return _View(pixels, opacity, cv2.bitwise_and(tooth, shown))


def _restoration(view: _View) -> Array:
    """Its mask. Enamel can be as bright, but fades into the dentine."""
    tooth: Array = cv2.erode(view.tooth, _square(3))
    tooth[_EDGE_ROW + _CROWN_HEIGHT + 8 :] = 0
    bright: Array = tooth & (view.opacity > _RADIOPAQUE)
    count, parts = cv2.connectedComponents(cv2.morphologyEx(bright, cv2.MORPH_OPEN, _square(3)))
    metal = np.zeros_like(tooth)
    for part in ((parts == n).view(np.uint8) for n in range(1, count)):
        around = view.tooth & (cv2.dilate(part, _square(9)) > cv2.dilate(bright, _square(3)))
        below = np.median(view.pixels[around > 0]) if around.any() else 0
        if (
            part.sum() >= _LEAST_AREA
            and np.percentile(view.pixels[part > 0], 75) - below >= _LEAST_STEP
        ):
            metal |= part
    return metal


def _covered_rows(view: _View, metal: Array) -> int:
    """A crown hides the whole width of the tooth, all the way down to its neck."""
    widths = cv2.erode(view.tooth, _square(3)).sum(1)
    return int(np.count_nonzero(metal.sum(1) > _COVERED * np.maximum(widths, 8)))


def _canal_contrast(view: _View) -> float:
    """How much brighter than its sides the brightest line is that runs down the root."""
    rows = np.flatnonzero(view.tooth.any(1))
    if not len(rows) or rows[-1] < _EDGE_ROW + _CROWN_HEIGHT + 24:
        return 0
    first = max(_EDGE_ROW + _CROWN_HEIGHT, round(0.45 * rows[-1]))
    root = np.s_[first : first + max(round(0.65 * (rows[-1] - first)), 20)]
    smooth = cv2.GaussianBlur(view.pixels.astype(np.float32), (0, 0), 0.7, sigmaY=2)
    sides = np.maximum(np.roll(smooth, 4, 1), np.roll(smooth, -4, 1))
    ridge = ((smooth - sides) * cv2.erode(view.tooth, np.ones((1, 5), np.uint8)))[root]
    best = ridge[0]
    for row in ridge[1:]:  # A canal may bend by a pixel a row.
        best = row + np.maximum(best, cv2.dilate(best[None], _BESIDE)[0] - 1)
    return float(best.max() / len(ridge))


def has_brackets(scan: Scan, arch: tuple[int, ...]) -> bool:
    """Whether most of the `arch`'s front teeth have a small bright spot in the crown's middle."""
    contrasts = _spot_contrasts(scan, arch)
    return len(contrasts) >= _FEWEST_BRACKETS and bool(np.median(contrasts) > _BRACKET_CONTRAST)


def _spot_contrasts(scan: Scan, arch: tuple[int, ...]) -> list[float]:
    spots = cv2.morphologyEx(scan.opacity, cv2.MORPH_TOPHAT, np.ones((23, 1), np.uint8))
    contrasts = []
    for fdi in (fdi for fdi in arch if fdi % 10 <= 4):
        near = window(scan, fdi)
        tooth = ((scan.labels[near] == fdi) & (scan.pixels[near] > 0)).astype(np.uint8)
        y, x = np.nonzero(cv2.erode(tooth, np.ones((1, 9), np.uint8)))
        if len(y):
            depth = y.max() - y if fdi in UPPER_ARCH else y - y.min()
            crown = (depth > 5) & (depth < 35)
            contrasts.append(
                float(np.percentile(spots[near][y, x][crown], 90)) if crown.any() else 0
            )
    return contrasts


def window(scan: Scan, fdi: int) -> tuple[slice, slice]:
    x, y, width, height = cv2.boundingRect((scan.labels == fdi).view(np.uint8))
    return np.s_[
        max(y - _MARGIN, 0) : y + height + _MARGIN, max(x - _MARGIN, 0) : x + width + _MARGIN
    ]


def _square(side: int) -> Array:
    return np.ones((side, side), np.uint8)
