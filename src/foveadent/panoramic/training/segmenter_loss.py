"""What the segmenter learns from a batch of arches."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from foveadent.arrays import Array
from foveadent.networks.voting import weighted_mean
from foveadent.panoramic import arch
from foveadent.panoramic.arch import UNNUMBERED
from foveadent.panoramic.networks.segmenter import Segmenter, ToothMaps
from foveadent.panoramic.training.arches import ArchBatch
from foveadent.panoramic.training.exposure import resized
from foveadent.training.processes import mixed_precision, on_device

_QUARTER = (slice(None), slice(2, None, 4), slice(2, None, 4))
_ARTIFICIAL = slice(2, None)  # Of `notation.KINDS`


def batch_loss(segmenter: Any, batch: ArchBatch) -> Tensor:
    """For any of the segmenters. Unnumbered teeth teach only what a tooth looks like."""
    kinds = _looked_up(arch.KIND, batch.labels)
    permanent = batch.labels * (kinds <= 0)
    with mixed_precision(batch.views.device):
        if not isinstance(segmenter, Segmenter):  # Mask R-CNN
            return segmenter.loss(batch.views, permanent)
        maps = segmenter(batch.views)
        if maps.kind_logits is not None:
            return arch_loss(maps, batch)
        shape = _cross_entropy(maps.tooth_logit, permanent > 0)
        return 4 * shape.mean() + _numbering_loss(maps, permanent)


def arch_loss(maps: ToothMaps, batch: ArchBatch) -> Tensor:
    """Of an `AttentionSegmenter`'s maps."""
    assert maps.kind_logits is not None and maps.shown_logit is not None
    kinds = _looked_up(arch.KIND, batch.labels)
    labels, tooth_logit = batch.labels, maps.tooth_logit.float()
    log_kinds = maps.kind_logits.float().log_softmax(1)
    # Metal that the labels leave out is no tooth, but may well be an implant or a pontic.
    artificial = resized(log_kinds[:, _ARTIFICIAL].exp().sum(1), labels.shape[1:])
    no_tooth = -((-tooth_logit).sigmoid() + tooth_logit.sigmoid() * artificial + 1e-6).log()
    shape = _cross_entropy(tooth_logit, labels > 0).where(
        ~batch.may_be_metal | (labels > 0), no_tooth
    )
    # Unnumbered maps leave gaps between teeth that touch, so their outlines count for less.
    is_unnumbered = labels == UNNUMBERED
    shape = shape * torch.where(_edges(is_unnumbered, reach=2), 0.25, 1)
    has_kind = (kinds >= 0) | (is_unnumbered & ~batch.may_be_metal)
    kind = functional.nll_loss(log_kinds, kinds[_QUARTER].clamp(min=0), reduction="none")
    shown = _cross_entropy(maps.shown_logit, functional.avg_pool2d(batch.shown, 8))
    return (
        6 * shape.mean()
        + _numbering_loss(maps, labels)
        + weighted_mean(kind, has_kind[_QUARTER].float())
        + 0.5 * shown.mean()
    )


def _numbering_loss(maps: ToothMaps, labels: Tensor) -> Tensor:
    slots = _looked_up(arch.SLOT, labels)
    numbered = (slots >= 0).float()
    x, y = (maps.offsets - _offsets(labels)).abs().unbind(1)
    number = functional.cross_entropy(
        maps.number_logits.float(), slots[_QUARTER].clamp(min=0), reduction="none"
    )
    edge = _cross_entropy(maps.edge_logit, _edges(labels, reach=1))
    return weighted_mean(edge + 0.2 * x + 0.06 * y, numbered) + weighted_mean(
        number, numbered[_QUARTER]
    )


def _offsets(labels: Tensor) -> Tensor:
    """From each pixel to its tooth's centroid, (batch, 2, rows, columns)."""
    count, height, width = labels.shape
    rows, columns = (torch.arange(n, device=labels.device).float() for n in (height, width))
    ones = torch.ones_like(labels, dtype=torch.float32)
    by_row = ones.new_zeros(count, height, 256).scatter_add_(2, labels, ones)
    by_column = ones.new_zeros(count, 256, width).scatter_add_(1, labels, ones)
    areas = by_row.sum(1).clamp(min=1)
    x, y = (by_column * columns).sum(2) / areas, (by_row * rows[:, None]).sum(1) / areas
    x, y = (centres.gather(1, labels.flatten(1)).view_as(labels) for centres in (x, y))
    return torch.stack([x - columns, y - rows[:, None]], dim=1)


def _edges(labels: Tensor, reach: int) -> Tensor:
    values, window = labels.float(), (2 * reach + 1, 1, reach)
    return functional.max_pool2d(values, *window) > -functional.max_pool2d(-values, *window)


def _looked_up(table: Array, labels: Tensor) -> Tensor:
    return on_device(table, labels.device)[labels]


def _cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(
        logits.float(), targets.float(), reduction="none"
    )
