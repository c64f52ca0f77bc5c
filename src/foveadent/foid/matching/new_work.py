"""Finds restorations and orthodontic appliances that one of two registered scans lacks."""

from collections.abc import Mapping
from enum import Enum, auto
from functools import cache, partial

import cv2
import numpy as np

from foveadent.arrays import Array
from foveadent.foid.dental_work import RESTORATIONS, dental_work, has_brackets
from foveadent.foid.matching.comparison import masked_correlation
from foveadent.foid.matching.registration import Deformation, bent
from foveadent.foid.scan import Scan
from foveadent.panoramic.notation import LOWER_ARCH, UPPER_ARCH

_LEAST_AREA = 60  # Pixels, or about 4 square millimetres
_RADIOPAQUE, _BRIGHTER = 0.55, 0.5  # In `Scan.opacity`: by itself, and than in the other scan
_SAME_SHAPE = 0.85  # A correlation that shows the work in both scans, however dim in one
_BARE, _SAME_SHAPE_IF_BRIGHT = 0.22, 0.7  # What is brighter may be a crown that hides a filling.
_BRIGHTER_IF_PROPOSED, _SAME_SHAPE_IF_PROPOSED = 0.25, 0.85
_BULKY = 17  # No bracket, tube or wire holds a disc so many pixels wide.


class Added(Enum):
    RESTORATION = auto()
    APPLIANCE = auto()


def new_work(
    registration: Deformation, other: Scan, partners: Mapping[int, int], *, is_later: bool
) -> dict[int, Added]:
    """What the registered scan's teeth hold and `other` lacks. `partners` has each tooth's FDI
    number there, by its own.
    """
    scan, field = registration.scan, registration.field()
    # The brightest within a millimetre, so that a slight misregistration finds nothing.
    brightest = cv2.dilate(other.opacity, np.ones((9, 9), np.uint8))
    radiopaque, found = (scan.opacity > _RADIOPAQUE) & (scan.pixels > 0), {}
    for arch in (UPPER_ARCH, LOWER_ARCH):
        braced = cache(partial(has_brackets, scan, arch))
        for fdi in partners.keys() & set(arch):
            near = scan.window(fdi)
            tooth = (scan.labels[near] == fdi).astype(np.uint8)
            if np.count_nonzero(bright := tooth & radiopaque[near]) < _LEAST_AREA / 2:
                continue
            brighter = scan.opacity[near] - bent(brightest, field[near], beyond=1)
            # Less will do where each film by itself says so too, and time would explain it.
            is_proposed = (
                is_later and _is_restored(scan, fdi) and not _is_restored(other, partners[fdi])
            )
            new = bright & (brighter > (_BRIGHTER_IF_PROPOSED if is_proposed else _BRIGHTER))
            if new.sum() < _LEAST_AREA / (1 + is_proposed):
                continue
            work = cv2.dilate(new, _disc(9)) * radiopaque[near]
            theirs, least = bent(other.opacity, field[near]), _SAME_SHAPE_IF_PROPOSED * is_proposed
            if _lacks(theirs, scan.opacity[near], work, tooth, least):
                slight = not is_proposed and not cv2.erode(work, _disc(_BULKY)).any()
                found[fdi] = Added.APPLIANCE if slight and braced() else Added.RESTORATION
    return found


def _is_restored(scan: Scan, fdi: int) -> bool:
    return not RESTORATIONS.isdisjoint(dental_work(scan).get(fdi, ()))


def _lacks(theirs: Array, ours: Array, work: Array, tooth: Array, least: float) -> bool:
    around = cv2.bitwise_and(cv2.dilate(work, _disc(13)), cv2.erode(tooth, _disc(3)))
    is_bare = np.median(theirs[work > 0]) < _BARE
    same_shape = _SAME_SHAPE if is_bare else _SAME_SHAPE_IF_BRIGHT
    return masked_correlation(ours, theirs, around, play=4) < max(same_shape, least)


def _disc(width: int) -> Array:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width))
