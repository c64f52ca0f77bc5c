"""Which way up an intraoral film is, and where in the mouth: each answer that may be right."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
import torch

from foveadent.arrays import Array
from foveadent.foid.intraoral.segmenter import OTHER_SUBJECT, SIDE, FilmMaps, FilmSegmenter
from foveadent.foid.scan import IS_LEFT, TEETH
from foveadent.imaging.intensity import standardised
from foveadent.panoramic import arch
from foveadent.panoramic.arch import Orientation
from foveadent.panoramic.find_teeth import FoundTeeth, separate_teeth
from foveadent.panoramic.networks.segmenter import ToothMaps, probabilities_of
from foveadent.panoramic.notation import FDI_NUMBERS

# Logarithms of odds
_UPRIGHT, _MIRRORED = 1.0, -2.5  # Most films are stored as they should be shown.
_CLOSE_CALL = 4.0
_REGION_WEIGHT = 1.5
_MOST_POSES = 3
_NEIGHBOUR, _OTHER_JAW, _ELSEWHERE = 0.25, 0.2, 0.002  # Chances, beside a named tooth's 1


class Pose(NamedTuple):
    """`orientation` makes the film upright. The rest is as in `FilmMaps`, of that upright view."""

    orientation: Orientation
    teeth: FoundTeeth
    axes: Array
    to_centroid: Array


class Look(NamedTuple):
    poses: list[Pose]  # The likeliest first
    negative: bool
    belief: float  # That it is an intraoral film


@torch.inference_mode()
def look_at(segmenter: FilmSegmenter, pixels: Array, region: frozenset[int]) -> Look:
    """A film that fits its `region` only when it is turned over is taken to be mirrored."""
    view = standardised(cv2.resize(pixels, (SIDE, SIDE), interpolation=cv2.INTER_AREA))
    maps = _in_every_turn(segmenter, view)
    if negative := bool(maps.negative_logit.mean() > 0):
        maps = _in_every_turn(segmenter, -view)
    logits = maps.class_logits[:, :OTHER_SUBJECT].log_softmax(1).cpu().numpy().reshape(4, 2, 4)
    turns = np.arange(4)
    # A view that is `n` turns past upright says so, and its mirror image says -n.
    odds = [logits[turns, 0, turns - n].mean() + logits[turns, 1, n - turns].mean() for n in turns]
    odds = np.divide(odds, 2) + _UPRIGHT * (turns == 0)
    likely = (n for n in turns.tolist() if odds[n] > odds.max() - 2 * _CLOSE_CALL)
    tried = [(odds[n] + fit, pose) for n in likely for fit, pose in _poses(maps, n, region)]
    tried.sort(key=lambda each: -each[0])
    distinct: dict[object, Pose] = {}
    for fit, pose in tried:
        if pose.teeth.scores and (not distinct or fit > tried[0][0] - _CLOSE_CALL):
            distinct.setdefault((pose.orientation, frozenset(pose.teeth.scores)), pose)
    belief = 1 - float(maps.class_logits.softmax(1)[:, OTHER_SUBJECT].mean())
    return Look(list(distinct.values())[:_MOST_POSES], negative, belief)


def _in_every_turn(segmenter: FilmSegmenter, view: Array) -> FilmMaps:
    """Each quarter turn, followed by its mirror image."""
    views = [np.rot90(view, turns)[:, ::way] for turns in range(4) for way in (1, -1)]
    return segmenter.look(torch.from_numpy(np.array(views)).to(segmenter.place.weight))


def _poses(maps: FilmMaps, turns: int, region: frozenset[int]) -> Iterator[tuple[float, Pose]]:
    """Without a region, the film is numbered as a right side and as a left one."""
    sides = (frozenset(np.compress(IS_LEFT[:TEETH] == left, FDI_NUMBERS)) for left in (0, 1))
    for mirrored, said in (
        [(False, region), (True, region)] if region else [(False, s) for s in sides]
    ):
        both = [2 * turns + mirrored, 2 * turns + (not mirrored)]
        own = ToothMaps(*(each[both] for each in maps.teeth))  # type: ignore[index]
        tooth, edge, offsets, numbers, kinds, shown = probabilities_of(own)
        numbers = (numbers + 1e-4) * _chances(said)[:, None, None]
        weights, total = tooth[2::4, 2::4], numbers.sum(0)
        fit = float((weights * np.log(total)).sum() / max(weights.sum(), 1))
        (axes, turned), (way, back) = (e[both].cpu().numpy() for e in (maps.axes, maps.to_centroid))
        axes = (axes + turned * [[1, -1], [-1, 1]]) / 2
        zoom = SIDE / 2 * arch.ARCH_WINDOW.step / np.sqrt(np.linalg.det(axes))
        teeth = separate_teeth(tooth, edge, offsets, numbers / total, kinds, zoom=zoom)
        to_centroid = (way + back[:, :, ::-1] * [[[-1]], [[1]]]) / 2
        pose = Pose(Orientation(turns, mirrored), teeth._replace(shown=shown), axes, to_centroid)
        yield _REGION_WEIGHT * fit + _MIRRORED * mirrored, pose


def _chances(region: frozenset[int]) -> Array:
    """That the film shows each of the 32 places. It shows more than the teeth that it is for."""
    named = np.isin(FDI_NUMBERS, list(region)).reshape(2, 16)
    steps = np.abs(np.arange(16)[:, None] - np.arange(16))
    along = (named[:, None] * _NEIGHBOUR ** np.maximum(steps - 0.5, 0)).max(2)
    return np.asarray(np.maximum(along, _OTHER_JAW * along[::-1]).ravel() + _ELSEWHERE, np.float32)
