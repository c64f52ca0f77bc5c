"""The network's three stages, run by torch in floats or by ONNX Runtime in integers."""

import hashlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn

from foveadent.fovea.context_refiner import ContextRefiner, Gaussians
from foveadent.fovea.network import FoveaNetwork
from foveadent.networks.int8 import Int8Network, int8_path
from foveadent.networks.view_head import Estimate
from foveadent.networks.voting import Votes

TORCH, ONNX_RUNTIME = "torch-float32", "onnxruntime-int8"
STAGES = "finder", "context", "glimpses"


class Backend(NamedTuple):
    """The last two stages are those of a `ContextRefiner`, and take one view."""

    name: str
    finder: Callable[[Tensor], Estimate]
    context: Callable[[Tensor, Tensor], Sequence[Tensor]]
    glimpses: Callable[[Tensor, Tensor, Tensor, Tensor], Sequence[Tensor]]


def torch_backend(network: FoveaNetwork) -> Backend:
    refiner = network.refiner
    return Backend(TORCH, network.finder, _Context(refiner), _Glimpses(refiner))


def fingerprint(network: FoveaNetwork) -> str:
    """Any training changes the heads, so they tell whether integer files are these weights'."""
    parts = network.finder, network.refiner
    stored = torch.cat([each.head.per_landmark_bias for each in parts]).half().numpy(force=True)
    return hashlib.sha256(stored.tobytes()).hexdigest()


class Int8Stages:
    """The integer files of the bundle `model`, if it has them."""

    def __init__(self, model: Path | str) -> None:
        paths = [int8_path(model, stage) for stage in STAGES]
        self._stages = list(map(Int8Network, paths)) if all(map(Path.exists, paths)) else []

    def backend_for(self, network: FoveaNetwork) -> Backend | None:
        """None on a GPU, and for other weights than those that the files were made from."""
        sources = {stage.made_from for stage in self._stages}
        if sources != {fingerprint(network)} or not network.shape_mean.is_cpu:
            return None
        finder, context, glimpses = self._stages
        return Backend(ONNX_RUNTIME, partial(_estimate_each, finder), context, glimpses)


def _estimate_each(finder: Int8Network, views: Tensor) -> Estimate:
    rows = [finder(view[None].float()) for view in views]
    *votes, classes, negative = map(torch.cat, zip(*rows, strict=True))
    return Estimate(Votes(*votes), classes, negative)


class _Stage(nn.Module):
    def __init__(self, refiner: ContextRefiner) -> None:
        super().__init__()
        self.refiner = refiner


class _Context(_Stage):
    def forward(self, views: Tensor, rows: Tensor) -> Sequence[Tensor]:
        """The context's features, and each landmark's position and precision."""
        features, votes = self.refiner.survey(views.to(rows.device), rows)
        return features, *Gaussians.of(votes, views.shape[-1] / 2)


class _Glimpses(_Stage):
    def forward(
        self, views: Tensor, context: Tensor, places: Tensor, rows: Tensor
    ) -> Sequence[Tensor]:
        """Each landmark's position and precision."""
        return self.refiner.close_up(views.to(context), context, places.to(context), rows)
