"""Draws batches of arches of many shapes and histories, as many machines might show them."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from foveadent.arrays import Array
from foveadent.panoramic import arch
from foveadent.panoramic.notation import KINDS, MILK
from foveadent.panoramic.training import augmentations, exposure
from foveadent.panoramic.training.dental_work import Plan, draw_plan, treated
from foveadent.panoramic.training.preparation import TeethExample
from foveadent.training.processes import on_device

_COARSE = arch.ARCH_WINDOW.resized(96).grid()
_CHILD_WEIGHT = 2.5  # Children are rare in the data, and hard to number.
_CANVAS = arch.ArchWindow(672, 376, 0.3)
_CANVAS_GRID = _CANVAS.grid()


class ArchBatch(NamedTuple):
    """Each is (batch, rows, columns)."""

    views: Tensor  # Standardised
    labels: Tensor
    shown: Tensor  # From 0 to 1: whether the film shows the patient here
    may_be_metal: Tensor  # In the film itself, where the labels may have left it out


class Arches:
    """Keeps the examples on `device`, where all the work on pixels is done."""

    def __init__(self, examples: Sequence[TeethExample], device: torch.device) -> None:
        self._examples, self._on_device = examples, partial(on_device, device=device)
        layers, axes = map(np.array, zip(*map(_canvas, examples), strict=True))
        self._layers, self._axes = self._on_device(layers), self._on_device(axes)
        self._treatable = np.array([np.bincount(each[1].ravel(), None, 256) > 0 for each in layers])
        is_child = (self._treatable & (KINDS.index(MILK) == arch.KIND)).any(axis=1)
        weights = np.where(is_child, _CHILD_WEIGHT, 1)
        self._treatable[is_child] = False  # They get no dental work.
        self._chances = weights / weights.sum()
        tooth_areas = [np.count_nonzero(each[1]) for each in layers]
        self._toothless = np.argsort(tooth_areas)[: len(examples) // 12 + 1]

    def draw(self, window: arch.ArchWindow, rng: Generator, count: int) -> ArchBatch:
        """Pixel noise comes from torch's own generator."""
        chosen, shape = self.choose(count, rng), (window.height, window.width)
        drawn = [self._draw_settings(index, rng) for index in chosen]
        shifts, lost, void = (self._on_device(np.array(p)) for p in zip(*drawn, strict=True))
        views, labels, seen, metal = self.treated_at(chosen, *_positions(shifts, window), rng)
        lost, is_edge = exposure.resized(lost, shape), void[:, :1, :1].isnan()
        void = exposure.resized(void.nan_to_num(), shape)
        views = exposure.reexposed(views.lerp(void, lost * ~is_edge))
        views = views.lerp(void, lost * ~is_edge * (torch.rand_like(void[:, :1, :1]) < 0.4))
        views = exposure.standardised_batch(views, seen * ~(is_edge & (lost > 0.5)))
        return self._half_mirrored(
            ArchBatch(views, labels * (lost < 0.5), seen * (1 - lost), metal), rng
        )

    def choose(self, count: int, rng: Generator) -> Array:
        return rng.choice(len(self._examples), count, p=self._chances)

    def treated_at(self, chosen: Array, x: Tensor, y: Tensor, rng: Generator) -> ArchBatch:
        """Those examples at places of the arch's plane, with new dental work. Views are in 0..1."""
        plans = self._on_device(np.array([draw_plan(self._treatable[n], rng) for n in chosen]))
        indices = self._on_device(chosen)
        grid = torch.stack([x / _CANVAS.width, y / _CANVAS.height], -1) * (2 / _CANVAS.step)
        views, (labels, nearest, seen, metal) = self._sample(indices, grid)
        rows = torch.cat([self._axes[indices], plans], 2).flatten(0, 1).T.contiguous()
        own = rows[:, nearest + 256 * torch.arange(len(chosen), device=x.device)[:, None, None]]
        x, y = x - own[0], y - own[1]
        place = torch.stack([x * own[2] + y * own[3], x * own[3] - y * own[2], own[4], own[5]])
        bone = self._bone(grid, rng)
        views, labels = treated(views, labels, nearest, place, Plan(*own[6:]), bone)
        return ArchBatch(views, labels, seen, metal > 0)

    def _draw_settings(self, index: int, rng: Generator) -> tuple[Array, ...]:
        error = augmentations.jittered(np.eye(2, 3), rng, amount=rng.uniform(0.5, 1.6))
        grid = arch.apply(error, augmentations.bent(_COARSE, rng))
        lost, void = np.zeros((2, *grid.shape[:2]), np.float32)
        if rng.random() < 0.2:
            lost = augmentations.draw_loss(self._examples[index], grid, rng)
            void = augmentations.draw_void(lost.shape, rng)
        return grid - _COARSE, lost, void

    def _sample(self, indices: Tensor, grid: Tensor) -> tuple[Tensor, Tensor]:
        layers = self._layers[indices].float()
        views = functional.grid_sample(layers[:, :1], grid, "bicubic", "border", False)
        masks = functional.grid_sample(layers[:, 1:], grid, "nearest", "zeros", False)
        return (views[:, 0] / 255).clamp(0, 1), masks.long().transpose(0, 1)

    def _bone(self, grid: Tensor, rng: Generator) -> Tensor:
        """The fine texture of jaws with few teeth, so that smoothness gives no extraction away."""
        views, masks = self._sample(self._on_device(rng.choice(self._toothless, len(grid))), grid)
        is_bone = exposure.blurred_widely((masks[0] + masks[3] > 0).float(), 4) < 0.15
        return (views - exposure.blurred_widely(views, 4)).clamp(-0.06, 0.06) * is_bone

    def _half_mirrored(self, batch: ArchBatch, rng: Generator) -> ArchBatch:
        flip = self._on_device(rng.random((len(batch.views), 1, 1)) < 0.5)
        mirrored = batch._replace(labels=self._on_device(arch.OTHER_SIDE)[batch.labels].long())
        return ArchBatch(*(b.flip(2).where(flip, a) for a, b in zip(batch, mirrored, strict=True)))


def _positions(shifts: Tensor, window: arch.ArchWindow) -> tuple[Tensor, Tensor]:
    """The x and y in the plane of each pixel, moved by coarse `shifts` and tooth by tooth."""
    shape = window.height, window.width
    y, x = ((torch.arange(n, device=shifts.device) - (n - 1) / 2) * window.step for n in shape)
    x = x + exposure.resized(shifts[..., 0], shape)
    y = y[:, None] + exposure.resized(shifts[..., 1], shape)
    return x + 0.35 * exposure.smooth_field(x, (6, 16)), y + 0.5 * exposure.smooth_field(y, (6, 12))


def _canvas(example: TeethExample) -> tuple[Array, Array]:
    """The example in the arch's plane, as uint8 layers (5, rows, columns), and its teeth's axes.

    The layers are the pixels, the labels, the nearest label, whether the film is there, and
    whether the pixel may be metal.
    """
    positions = arch.apply(example.frame, _CANVAS_GRID)
    view = arch.sample(example.pixels, positions)
    pixels = np.round(np.nan_to_num(view, nan=100)).astype(np.uint8)
    labels = arch.sample_labels(example.labels, positions)
    layers = [pixels, labels, _nearest(labels), np.isfinite(view), _may_be_metal(pixels)]
    return np.array(layers, np.uint8), _axes(labels)


def _nearest(labels: Array) -> Array:
    _, index = cv2.distanceTransformWithLabels(
        (labels == 0).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return np.asarray(np.append(0, labels[labels > 0]).take(index, mode="clip"))


def _may_be_metal(pixels: Array) -> Array:
    """Very bright, or much brighter than the bone on both sides, as an implant is."""
    ridge = cv2.morphologyEx(pixels, cv2.MORPH_TOPHAT, np.ones((1, 27), np.uint8))
    bright = (pixels > 215) | ((pixels > 130) & (ridge > 40))
    return np.asarray(cv2.dilate(bright.view(np.uint8), np.ones((9, 9), np.uint8)))


def _axes(labels: Array) -> Array:
    """(256, 6), by label: the crown's tip (2), the way to the apex (2), length and half width."""
    axes = np.ones((256, 6), np.float32)
    values, places = labels[labels > 0], _CANVAS_GRID[labels > 0]  # From the top down
    for label in np.unique(values[arch.SLOT[values] >= 0]):
        points = places[values == label][:: -1 if arch.SLOT[label] < 16 else 1]
        third = len(points) // 3 + 1
        crown, root = points[:third].mean(axis=0), points[-third:].mean(axis=0)
        direction = (root - crown) / (np.linalg.norm(root - crown) + 1e-6)
        along = (points - crown) @ direction
        width = np.ptp((points[:third] - crown) @ (direction[::-1] * [1, -1]))
        tip = crown + along.min() * direction
        axes[label] = *tip, *direction, np.ptp(along) + 1e-3, width / 2 + 1e-3
    return axes
