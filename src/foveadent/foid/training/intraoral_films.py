"""Cuts what might be periapicals and bitewings from panoramics, and teaches the segmenter them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from foveadent.arrays import Array
from foveadent.foid.intraoral.segmenter import OTHER_SUBJECT, SIDE, USUAL_REACH, FilmSegmenter
from foveadent.networks.voting import weighted_mean
from foveadent.panoramic import arch
from foveadent.panoramic.networks.segmenter import ToothMaps
from foveadent.panoramic.notation import LABELS
from foveadent.panoramic.training import exposure
from foveadent.panoramic.training.arches import ArchBatch, Arches
from foveadent.panoramic.training.augmentations import occlusal_line
from foveadent.panoramic.training.preparation import TeethExample
from foveadent.panoramic.training.segmenter_loss import arch_loss
from foveadent.training.out_of_distribution import synthetic
from foveadent.training.processes import mixed_precision, on_device

_UPRIGHT, _OTHER = 0.66, 0.06  # Shares of a batch. The rest is turned or negative.
_ALONG = np.linspace(-80, 80, 33)


class _Film(NamedTuple):
    """In the arch's plane. `jaw` is -1 or 1 if the film shows the upper or the lower alone."""

    axes: Array
    centre: Array
    jaw: float
    bite: Array  # The height of the line between the jaws, at `_ALONG`
    slide: Array  # How the lower jaw has moved


class FilmObjective:
    """`others` are uint8 pictures that are no intraoral films."""

    def __init__(
        self,
        segmenter: FilmSegmenter,
        examples: Sequence[TeethExample],
        others: Sequence[Array],
        batch: int,
    ) -> None:
        self._segmenter, self._batch = segmenter, batch
        self._device = next(segmenter.parameters()).device
        toothed = [each for each in examples if each.frame_is_known]
        self._arches = Arches(toothed, self._device)
        self._centroids = np.array([_centroids(each) for each in toothed], np.float32)
        self._bites = [occlusal_line(each, _ALONG) for each in toothed]
        self._others = [*others, *(each.pixels for each in examples[:: 1 + len(examples) // 99])]

    def __call__(self, rng: Generator) -> Iterator[Tensor]:
        upright, strange = round(_UPRIGHT * self._batch), max(round(_OTHER * self._batch), 1)
        batch, axes, to_centroid = self._draw(self._batch - strange, rng)
        turns, negative = rng.integers(4, size=self._batch), rng.random(self._batch) < 0.3
        negative |= turns == 0
        turns[:upright], negative[:upright] = 0, False
        views = torch.cat([batch.views, self._other_subjects(strange, rng)])
        posed = zip(views, turns.tolist(), negative.tolist(), strict=True)
        views = torch.stack([view.rot90(n) * (1 - 2 * inverted) for view, n, inverted in posed])
        with mixed_precision(self._device):
            found = self._segmenter.look(views)
        turns[-strange:] = OTHER_SUBJECT
        classes, inverted = (on_device(each, self._device) for each in (turns, negative))
        maps = ToothMaps(*(each[:upright] for each in found.teeth))  # type: ignore[index]
        batch = ArchBatch(*(each[:upright] for each in batch))
        misses = (found.to_centroid[:upright] - to_centroid[:upright]).abs().sum(1)
        is_tooth = (batch.labels[:, 2::4, 2::4] > 0) & misses.detach().lt(60)
        polarity = functional.binary_cross_entropy_with_logits(
            found.negative_logit[:-strange].float(), inverted[:-strange].float()
        )
        yield (
            arch_loss(maps, batch)
            + functional.cross_entropy(found.class_logits.float(), classes, label_smoothing=0.02)
            + polarity
            + 3 * (found.axes[:upright] - axes[:upright]).abs().sum((1, 2)).mean() / USUAL_REACH
            + 0.3 * weighted_mean(misses, is_tooth.float())
        )

    def _draw(self, count: int, rng: Generator) -> tuple[ArchBatch, Tensor, Tensor]:
        """Upright positives, with the `axes` and `to_centroid` of `FilmMaps`."""
        chosen = self._arches.choose(count, rng)
        films = [_draw_film(self._centroids[n], self._bites[n], rng) for n in chosen]
        axes, centre, jaw, bite, slide = (
            on_device(np.array(part, np.float32), self._device) for part in zip(*films, strict=True)
        )
        line = (torch.arange(SIDE, device=self._device) + 0.5) * (2 / SIDE) - 1
        view = torch.stack(torch.meshgrid(line, line, indexing="xy"))
        places = torch.einsum("nij,jrc->nirc", axes, view) + centre[..., None, None]
        below = places[:, 1] - _interpolated(bite, places[:, 0])
        places = places + slide[..., None, None] * below.sigmoid()[:, None]
        # Seen from another angle, each tooth lies a little differently against its neighbours.
        x, y = (each + 0.5 * exposure.smooth_field(each, (3, 6)) for each in places.unbind(1))
        views, labels, seen, metal = self._arches.treated_at(chosen, x, y, rng)
        views, labels = _without_opposing_jaw(views, labels, below, jaw[:, None, None])
        views, shown = _framed(exposure.reexposed(views), view)
        labels = labels * shown
        wholes = on_device(self._centroids[chosen], self._device)
        wholes = wholes[torch.arange(count)[:, None, None], labels[:, 2::4, 2::4]]
        to_centroid = wholes.permute(0, 3, 1, 2) - torch.stack([x, y], 1)[..., 2::4, 2::4]
        views = exposure.standardised_batch(views * seen, torch.ones_like(views))
        flip = on_device(rng.random((count, 1, 1)) < 0.5, self._device)
        batch = ArchBatch(views, labels, (seen * shown).float(), metal)
        mirrored = batch._replace(labels=on_device(arch.OTHER_SIDE, self._device)[labels].long())
        sign = on_device(np.array([-1, 1], np.float32), self._device)
        return (
            ArchBatch(*(b.flip(2).where(flip, a) for a, b in zip(batch, mirrored, strict=True))),
            (axes * sign * sign[:, None]).where(flip, axes),
            (to_centroid.flip(3) * sign[:, None, None])
            .where(flip[:, None], to_centroid)
            .nan_to_num(99),
        )

    def _other_subjects(self, count: int, rng: Generator) -> Tensor:
        def picture() -> Array:
            if rng.random() < 0.4:
                return synthetic(SIDE, rng).astype(np.float32)
            whole = self._others[rng.integers(len(self._others))]
            return cv2.resize(whole, (SIDE, SIDE), interpolation=cv2.INTER_AREA) / np.float32(255)

        views = on_device(np.array([picture() for _ in range(count)]), self._device)
        return exposure.standardised_batch(exposure.reexposed(views), torch.ones_like(views))


def _centroids(example: TeethExample) -> Array:
    """(256, 2) in the plane, by label. What is painted in a tooth's place has that tooth's."""
    table = np.full((256, 2), np.nan)
    found = arch.centroids(example.labels, LABELS)
    table[list(LABELS)] = arch.apply(arch.inverse(example.frame), found)
    return np.where(np.isnan(table), table[np.arange(256) % 100], table)


def _draw_film(centroids: Array, bite: Array, rng: Generator) -> _Film:
    present = np.flatnonzero(np.isfinite(centroids[:, 0]) & (arch.KIND < 3))
    present = present[(present < 100) | np.isnan(centroids[present % 100, 0])]
    kind = rng.choice(3, p=[0.6, 0.3, 0.1])  # A periapical, a bitewing, or any window
    at_the_back = np.abs(centroids[present, 0]) > 20
    weights = 1 + 8 * at_the_back * (kind == 1)
    label = rng.choice(present, p=weights / weights.sum())
    x, y = centroids[label] + rng.normal(0, (3, 1.5))
    level, side = np.interp(x, _ALONG, bite), -1 if arch.SLOT[label] < 16 else 1
    reach = np.array([rng.uniform(9, 17) + abs(x) * rng.uniform(0.05, 0.2), rng.uniform(13, 21)])
    if kind == 0:
        y = level + side * (reach[1] - rng.uniform(-1, 7)) if rng.random() < 0.8 else y
    else:
        reach = rng.uniform((15, 11), (28, 20)) if kind == 1 else rng.uniform((12, 15), (30, 32))
        y = level + rng.normal(0, 1.5 * kind**2)
    # A film lies along the teeth as often as it lies level.
    slope = np.interp(x, _ALONG, np.gradient(bite, _ALONG)) * rng.integers(2) + rng.normal(0, 0.07)
    axes = np.array([[1, rng.normal(0, 0.12) - slope], [slope, 1]]) * reach
    is_alone = kind == 0 and rng.random() < 0.6
    return _Film(axes, np.array([x, y]), side * is_alone, bite, rng.normal(0, 1.5, 2))


def _interpolated(heights: Tensor, x: Tensor) -> Tensor:
    place = ((x.flatten(1) - _ALONG[0]) / (_ALONG[1] - _ALONG[0])).clamp(0, len(_ALONG) - 1.001)
    low, high = (heights.gather(1, place.long() + step) for step in range(2))
    return low.lerp(high, place.frac()).view_as(x)


def _without_opposing_jaw(
    views: Tensor, labels: Tensor, below: Tensor, jaw: Tensor
) -> tuple[Tensor, Tensor]:
    """The film's holder keeps the other jaw away."""
    is_upper = on_device(arch.SLOT < 16, labels.device)[labels]
    own = (labels > 0) & (is_upper == (jaw < 0))
    gone = (jaw != 0) & ~own & ((below * jaw < 0) | (labels > 0))
    air = torch.rand_like(jaw) * 0.25 + 0.02 * exposure.smooth_field(views, (4, 4))
    return views.lerp(air.clamp(min=0), exposure.blurred(gone.float(), 1.0)), labels * ~gone


def _framed(views: Tensor, view: Tensor) -> tuple[Tensor, Tensor]:
    """Gives some films round corners and a margin, and some a corner that the beam missed."""

    def lots() -> Tensor:
        return torch.rand_like(views[:, :1, :1])

    radius, margin = 0.3 * lots() * (lots() < 0.5), 0.12 * lots() * (lots() < 0.3)
    x, y = ((each.abs() - (1 - margin - radius)).clamp(min=0) for each in view)
    shown = x.hypot(y) <= radius
    views = views.where(shown, (3 * lots() - 1).clamp(0, 1))
    angle = 2 * torch.pi * lots()
    reached = (view[0] - 0.6 * angle.cos()).hypot(view[1] - 0.6 * angle.sin()) < 1.6 + 3 * lots()
    return views.where(reached, 0.9), shown & reached
