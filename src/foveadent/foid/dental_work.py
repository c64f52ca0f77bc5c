"""Proposes, for each tooth of one film, the dental work that it shows.

Only what is radiopaque is found, so most resin is not. The limits were set by looking at films.
"""

from collections.abc import Callable, Iterator
from enum import StrEnum
from functools import cache, lru_cache, partial
from typing import NamedTuple

import cv2
import numpy as np

from foveadent.arrays import Array
from foveadent.foid.scan import Scan
from foveadent.panoramic.notation import FDI_NUMBERS, LOWER_ARCH, PERMANENT, UPPER_ARCH

# Lengths are in pixels of a scan, and steps in its grey levels.
_VIEW = np.array([72, 168])
_EDGE_ROW = 12
_CROWN_HEIGHT = 40
_RADIOPAQUE, _LEAST_STEP, _LEAST_AREA = 0.55, 50, 28
_BULKY = 13  # No bracket or wire holds a square of so many pixels.
_COVERED, _COVERED_ROWS = 0.62, 20  # Porcelain leaves a rim that is hardly radiopaque.
_BRACKET_CONTRAST, _FEWEST_BRACKETS = 0.42, 4
_SPOT = np.ones((23, 1), np.uint8)  # Higher than a bracket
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
    views = {fdi: view for fdi in FDI_NUMBERS if (view := _view(scan, fdi))}
    canals = dict(zip(views, _canal_contrasts(list(views.values())), strict=True))
    for arch in (UPPER_ARCH, LOWER_ARCH):
        braced = cache(partial(has_brackets, scan, arch))
        for fdi in arch:
            if (kind := scan.kind_at(fdi)) != PERMANENT:
                found[fdi] = (Work(kind),)
            elif fdi in views:
                found[fdi] = tuple(
                    _work_in(views[fdi], canals[fdi], braced if fdi % 10 < 8 else bool)
                )
    return {fdi: work for fdi, work in found.items() if work}


def _work_in(view: _View, canal: float, braced: Callable[[], bool]) -> Iterator[Work]:
    metal = _restoration(view)
    if is_restored := metal.any() and (cv2.erode(metal, _square(_BULKY)).any() or not braced()):
        yield Work.CROWN if _covered_rows(view, metal) >= _COVERED_ROWS else Work.FILLING
    if canal >= (_CANAL_IF_RESTORED if is_restored else _CANAL):
        yield Work.ROOT_FILLING


def _view(scan: Scan, fdi: int) -> _View | None:
    near = scan.window(fdi)
    if (outline := cv2.findNonZero((scan.labels[near] == fdi).view(np.uint8))) is None:
        return None
    corner = near[1].start, near[0].start
    way = -1 if fdi in UPPER_ARCH else 1
    points = np.array(outline.reshape(-1, 2)[::way].T, float, order="C")  # x, and then y
    third = points.shape[1] // 3 + 1
    crown = points[:, :third].mean(1)
    down = points[:, -third:].mean(1) - crown + [0, way]
    down /= np.linalg.norm(down)
    axes = np.column_stack([down[::-1] * [1, -1], down])
    edge = corner + crown + down * (np.percentile(down @ points, 1) - down @ crown)
    matrix = np.column_stack([axes, edge - axes @ [_VIEW[0] / 2, _EDGE_ROW]])
    pixels, opacity, labels = (
        cv2.warpAffine(each, matrix, _VIEW.tolist(), flags=linear | cv2.WARP_INVERSE_MAP)
        for each, linear in zip((scan.pixels, scan.opacity, scan.labels), (1, 1, 0), strict=True)
    )
    shown = cv2.erode((pixels > 0).view(np.uint8), _square(5))
    return _View(pixels, opacity, shown * (labels == fdi))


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


def _canal_contrasts(views: list[_View]) -> list[float]:
    """How much brighter than its sides the brightest line is that runs down each root."""
    ridges = list(map(_ridge, views))
    lengths = [len(each) for each in ridges]
    # They end on one row. The zeros above a shorter root add nothing to a line.
    stack = np.zeros((max(lengths, default=0), len(views), _VIEW[0]), np.float32)
    for tooth, ridge in enumerate(ridges):
        stack[len(stack) - len(ridge) :, tooth] = ridge
    best = np.zeros(stack.shape[1:], np.float32)
    for row in stack:  # A canal may bend by a pixel a row.
        best = row + np.maximum(best, cv2.dilate(best, _BESIDE) - 1)
    return list((best.max(1) / np.maximum(lengths, 1)).tolist())


def _ridge(view: _View) -> Array:
    """How much brighter than its sides each pixel of the root is. A short root has no rows."""
    rows = np.flatnonzero(view.tooth.any(1))
    if not len(rows) or rows[-1] < _EDGE_ROW + _CROWN_HEIGHT + 24:
        return np.zeros((0, _VIEW[0]))
    first = max(_EDGE_ROW + _CROWN_HEIGHT, round(0.45 * rows[-1]))
    root = np.s_[first : first + max(round(0.65 * (rows[-1] - first)), 20)]
    smooth = cv2.GaussianBlur(view.pixels.astype(np.float32), (0, 0), 0.7, sigmaY=2)
    sides = np.maximum(np.roll(smooth, 4, 1), np.roll(smooth, -4, 1))
    return np.asarray((smooth - sides) * cv2.erode(view.tooth, np.ones((1, 5), np.uint8)))[root]


def has_brackets(scan: Scan, arch: tuple[int, ...]) -> bool:
    """Whether most of the `arch`'s front teeth have a small bright spot in the crown's middle."""
    contrasts = _spot_contrasts(scan, arch)
    return len(contrasts) >= _FEWEST_BRACKETS and bool(np.median(contrasts) > _BRACKET_CONTRAST)


def _spot_contrasts(scan: Scan, arch: tuple[int, ...]) -> list[float]:
    contrasts = []
    for fdi in (fdi for fdi in arch if fdi % 10 <= 4):
        near = scan.window(fdi)
        tooth = ((scan.labels[near] == fdi) & (scan.pixels[near] > 0)).astype(np.uint8)
        y, x = np.nonzero(cv2.erode(tooth, np.ones((1, 9), np.uint8)))
        if len(y):
            depth = y.max() - y if fdi in UPPER_ARCH else y - y.min()
            crown = (depth > 5) & (depth < 35)
            top = max(near[0].start - len(_SPOT), 0)
            strip = scan.opacity[top : near[0].stop + len(_SPOT), near[1]]
            spots = cv2.morphologyEx(strip, cv2.MORPH_TOPHAT, _SPOT)[y + near[0].start - top, x]
            contrasts.append(float(np.percentile(spots[crown], 90)) if crown.any() else 0)
    return contrasts


def _square(side: int) -> Array:
    return np.ones((side, side), np.uint8)
