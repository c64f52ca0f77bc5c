"""Local features: upright RootSIFT, and the matches that their neighbours agree with."""

from dataclasses import dataclass, field

import cv2
import numpy as np
from propcache import cached_property

from foveadent.arrays import Array
from foveadent.foid.scan import BITE, HEIGHT, WIDTH, Scan

_COUNT = 600
_SHRINK = 2  # SIFT doubles its input, so this starts it at the scan's own resolution.
_RATIO = 0.9
_NEIGHBOURHOOD = 130
_SUPPORTERS = 3
# A clinic's lettering and a machine's chin rest lie outside this ellipse, and would match anyone's.
_JAWS = (tuple(BITE - (0, 10)), (820, 410), 0)


@dataclass(frozen=True, eq=False)
class Keypoints:
    """`places` is float32 (n, 3): x, y and size in the scan. `descriptors` is uint8 (n, 128)."""

    places: Array = field(repr=False)
    descriptors: Array = field(repr=False)

    @cached_property
    def vectors(self) -> Array:
        roots = np.sqrt(self.descriptors, dtype=np.float32)
        return np.asarray(roots / np.maximum(np.linalg.norm(roots, axis=1, keepdims=True), 1e-6))


NO_KEYPOINTS = Keypoints(np.zeros((0, 3), np.float32), np.zeros((0, 128), np.uint8))


def find_keypoints(scan: Scan) -> Keypoints:
    image = _flattened(scan)
    jaws = cv2.ellipse(np.zeros_like(scan.pixels), _JAWS, (1,), cv2.FILLED)
    shown = jaws * cv2.erode((scan.pixels > 0).astype(np.uint8), np.ones((17, 17), np.uint8))
    sift = cv2.SIFT.create(contrastThreshold=0.02, edgeThreshold=12, enable_precise_upscale=True)
    found = sift.detect(image, np.ascontiguousarray(shown[::_SHRINK, ::_SHRINK]))
    # Panoramics are upright, and a feature that keeps its direction is more telling.
    distinct = {point.pt: point for point in found}.values()
    strongest = sorted(distinct, key=lambda point: -point.response * point.size**0.5)[:_COUNT]
    if not strongest:
        return NO_KEYPOINTS
    for point in strongest:
        point.angle = 0
    described, descriptors = sift.compute(image, strongest)
    places = np.array([(*point.pt, point.size) for point in described], np.float32) * _SHRINK
    places[:, :2] += (_SHRINK - 1) / 2
    return Keypoints(places, descriptors.astype(np.uint8))


def match_keypoints(first: Keypoints, second: Keypoints) -> tuple[Array, Array]:
    """The positions (n, 2), in each scan, of the features that they share.

    The jaws move apart and magnification varies, so no one transform fits. A match counts if
    several near it have moved as it has.
    """
    ours, theirs = _distinctive_pairs(first, second)
    here, there = first.places[ours], second.places[theirs]
    start, end = (places[:, 0] + 1j * places[:, 1] for places in (here, there))
    distance = np.abs(start[:, None] - start)
    strain = np.abs((end - start)[:, None] - (end - start))
    agree = (distance > 8) & (distance < _NEIGHBOURHOOD) & (strain < 2 + 0.13 * distance)
    kept = np.abs(np.log(here[:, 2] / there[:, 2])) < 0.5
    for _ in range(3):
        kept &= agree[:, kept].sum(1) >= _SUPPORTERS
    return here[kept, :2], there[kept, :2]


def _distinctive_pairs(first: Keypoints, second: Keypoints) -> tuple[Array, Array]:
    """Mutual nearest neighbours that pass Lowe's ratio test."""
    if not len(first.places) or len(second.places) < 2:
        return np.zeros(0, int), np.zeros(0, int)
    likeness = first.vectors @ second.vectors.T
    ours, theirs = np.arange(len(likeness)), likeness.argmax(1)
    best = likeness[ours, theirs]
    mutual = best >= likeness.max(0)[theirs]
    likeness[ours, theirs] = -1
    good = mutual & (1 - best < _RATIO**2 * (1 - likeness.max(1)))
    return ours[good], theirs[good]


def _flattened(scan: Scan) -> Array:
    """The scan without its shading, at an even contrast."""
    band = scan.smoothed(0.5, shrink=_SHRINK) - scan.smoothed(8, shrink=_SHRINK)
    strength = cv2.GaussianBlur(np.abs(band), (0, 0), 8)
    shown = cv2.resize(scan.pixels, (WIDTH // _SHRINK, HEIGHT // _SHRINK)) > 0
    return np.asarray((128 + 45 * shown * band / (strength + 3)).clip(0, 255), np.uint8)
