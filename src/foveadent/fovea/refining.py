"""Iterative error feedback: glimpse, move, and glimpse again until each point has settled."""

from typing import NamedTuple

import numpy as np
import torch

from foveadent.arrays import Array
from foveadent.fovea.finding import Found
from foveadent.fovea.glimpse import outlines, standardised, take_glimpse
from foveadent.fovea.refiner import Refiner
from foveadent.fovea.shape import ShapeModel, fixes_pose
from foveadent.fovea.similarity import Similarity, fit_similarity

_FINDER_VARIANCE = 9.0
_FIXED_VARIANCE = 1e-6
_CLOSER = 0.85  # Once a point is near, a slightly magnified glimpse places it better.
_GLIMPSES_AT_ONCE = 32


class Refined(NamedTuple):
    points: Array  # (landmarks, 2) in the plane
    spreads: Array  # (landmarks) in shape units
    scale: float  # Plane units a shape unit.
    glimpses: list[list[Array]]  # Each landmark's outlines in the plane, in order.


def refine(
    found: Found,
    refiner: Refiner,
    shape: ShapeModel,
    fixed: Array,
    *,
    iterations: int,
    settled: float,
) -> Refined:
    """Points that are not NaN in `fixed` stay put and guide the rest.

    A point has settled once it lies within `settled` shape units of a close glimpse's centre.
    """
    free = np.isnan(fixed[:, 0])
    sightings = np.where(free[:, None], found.points, fixed)
    covariances = np.eye(2) * np.where(free, _FINDER_VARIANCE, _FIXED_VARIANCE)[:, None, None]
    pose = _pose(shape, sightings, found.axes)
    points, posterior = _reconciled(shape, pose, sightings, covariances)
    centres = np.full_like(points, np.inf)
    glimpses: list[list[Array]] = [[] for _ in points]
    for iteration in range(iterations):
        moved = np.linalg.norm(points - centres, axis=1) / pose.scale
        active = np.flatnonzero(free & ((moved > settled) | (iteration == 1)))
        if not len(active):
            break
        pose = _pose(shape, points, pose.axes)
        axes = pose.axes * (_CLOSER if iteration else 1)
        centres[active] = points[active]
        for part in np.array_split(active, -(-len(active) // _GLIMPSES_AT_ONCE)):
            sightings[part], covariances[part] = _sight(found, refiner, centres[part], part, axes)
        for index in active:
            glimpses[index].append(outlines(centres[index], axes, refiner.steps))
        points, posterior = _reconciled(shape, pose, sightings, covariances)
    spreads = np.sqrt(np.trace(posterior, axis1=1, axis2=2).clip(0))
    return Refined(np.where(free[:, None], points, fixed), spreads, pose.scale, glimpses)


def _sight(
    found: Found, refiner: Refiner, centres: Array, landmarks: Array, axes: Array
) -> tuple[Array, Array]:
    glimpses = np.stack([take_glimpse(found.pyramid, at, axes, refiner.steps) for at in centres])
    votes = refiner(torch.from_numpy(standardised(glimpses)).to(next(refiner.parameters())))
    own = np.arange(len(landmarks)), landmarks
    offsets, covariances = (part.cpu().double().numpy()[own] for part in refiner.fuse(votes))
    return centres + offsets @ axes.T, covariances


def _pose(shape: ShapeModel, points: Array, axes: Array) -> Similarity:
    if fixes_pose(shape.mean):
        return fit_similarity(shape.mean, points, mirrored=np.linalg.det(axes) < 0)
    return Similarity(axes, (points - shape.mean @ axes.T).mean(axis=0))


def _reconciled(
    shape: ShapeModel, pose: Similarity, sightings: Array, covariances: Array
) -> tuple[Array, Array]:
    points, posterior = shape.reconcile(pose.undo(sightings), covariances)
    return pose.apply(points), posterior
