"""Lays an intraoral film where its teeth belong in the common frame."""

from typing import NamedTuple

import cv2
import numpy as np

from foveadent.arrays import Array
from foveadent.foid.intraoral.poses import Pose
from foveadent.foid.intraoral.segmenter import SIDE
from foveadent.foid.normalisation import MEAN_POINTS, by_place
from foveadent.foid.scan import HEIGHT, KEY_POINTS, WIDTH, Scan
from foveadent.panoramic import arch
from foveadent.panoramic.find_teeth import project_labels
from foveadent.panoramic.notation import FDI_NUMBERS, place_of

_PIXELS_A_UNIT = 4.64  # Of the arch's plane
_LEAST_AREA = 900  # About a quarter of a premolar
_DENTINE, _OVER_BONE = 150, 60  # Grey levels, as on a usual panoramic


class Placed(NamedTuple):
    scan: Scan
    to_film: Array  # The affine map from the scan to the film's pixels, as they are stored


def place(pixels: Array, pose: Pose) -> Placed | None:
    """Takes a positive. None if it shows too little of any tooth.

    The foreshortening and the tilt that the segmenter saw are undone.
    """
    numbers, prostheses = by_place(pose.teeth.labels)
    half, linear = (SIDE - 1) / 2, pose.axes * (2 * _PIXELS_A_UNIT / SIDE)
    points = np.full((len(KEY_POINTS), 2), np.nan)
    ways = cv2.resize(np.ascontiguousarray(pose.to_centroid.transpose(1, 2, 0)), (SIDE, SIDE))
    for slot, fdi in enumerate(FDI_NUMBERS):
        rows, columns = np.nonzero(numbers == fdi)
        if len(rows) * np.linalg.det(linear) >= _LEAST_AREA:
            shown = linear @ [columns.mean() - half, rows.mean() - half]
            points[slot] = shown + _PIXELS_A_UNIT * ways[rows, columns].mean(0)
    if not (found := np.isfinite(points[:, 0])).any():
        return None
    shift = np.mean(MEAN_POINTS[found] - points[found], axis=0)
    from_view = np.column_stack([linear, shift - linear @ [half, half]])
    shape = pixels.shape[:: -1 if pose.orientation.turns % 2 else 1]
    to_film = arch.compose(
        pose.orientation.to_stored(pixels.shape),
        arch.compose(arch.resizing((SIDE, SIDE), shape), arch.inverse(from_view)),
    )
    seen = {fdi for fdi, is_there in zip(FDI_NUMBERS, found, strict=False) if is_there}
    labels = project_labels(numbers * np.isin(numbers, list(seen)), from_view, (HEIGHT, WIDTH))
    grey = _as_on_a_panoramic(_sampled(pixels, to_film), labels, _shown(pose, from_view))
    prostheses = frozenset(each for each in prostheses if place_of(each) in seen)
    unseen = frozenset(FDI_NUMBERS) - seen
    return Placed(Scan(grey, labels, points + shift, unseen, prostheses, True), to_film)


def _sampled(pixels: Array, to_film: Array) -> Array:
    """Without aliasing."""
    zoom = np.minimum(1.25 / np.linalg.norm(to_film[:, :2], axis=1), 1)
    size = np.ceil(pixels.shape[::-1] * zoom).astype(int).tolist()
    small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    matrix = arch.compose(arch.resizing(pixels.shape, small.shape), to_film)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(small, matrix, (WIDTH, HEIGHT), None, flags, cv2.BORDER_REPLICATE)


def _shown(pose: Pose, from_view: Array) -> Array:
    """Within the film's edges, and without its round corners or a part that the beam missed."""
    assert pose.teeth.shown is not None
    chances = cv2.resize(pose.teeth.shown, (SIDE, SIDE))
    shown = cv2.warpAffine(chances, from_view, (WIDTH, HEIGHT)) > 0.5
    return np.asarray(cv2.erode(shown.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0)


def _as_on_a_panoramic(pixels: Array, labels: Array, shown: Array) -> Array:
    """By its teeth and bone. Stretched to its brightest pixel, a sound tooth's enamel would pass
    for metal.
    """
    shown = shown | (labels > 0)
    dentine, bone = np.median(pixels[labels > 0]), np.percentile(pixels[shown], 15)
    grey = _DENTINE + (pixels - dentine) * _OVER_BONE / max(dentine - bone, 0.05)
    return np.asarray(grey.round().clip(1, 255) * shown, np.uint8)
