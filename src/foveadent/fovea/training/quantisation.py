"""Writes a trained network's stages in integers, beside its weights."""

import copy
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from torch import Tensor

from foveadent.fovea.backends import STAGES, Backend, fingerprint, torch_backend
from foveadent.fovea.inferer import FoveaInferer
from foveadent.fovea.network import FoveaNetwork
from foveadent.fovea.training.dataset import Example
from foveadent.networks.int8 import int8_path, write_int8
from foveadent.training.processes import is_first

_TYPICAL_IMAGES = 16


def quantise(network: FoveaNetwork, examples: Sequence[Example], model: Path | str) -> None:
    """The activation ranges are those of tracing some of the `examples`."""
    if not is_first():
        return
    network = copy.deepcopy(network).cpu().eval()
    floats: Any = torch_backend(network)
    seen: dict[str, list[Sequence[Tensor]]] = defaultdict(list)

    def recording(stage: str) -> Callable[..., Any]:
        def call(views: Tensor, *others: Tensor) -> Any:
            seen[stage].append((views[:1].float(), *others))
            return getattr(floats, stage)(views, *others)

        return call

    recorder = Backend(floats.name, *map(recording, STAGES))
    for example in examples[:: -(-len(examples) // _TYPICAL_IMAGES)]:
        FoveaInferer().search(example.pyramid, network, backend=recorder)
    for stage in STAGES:
        typical = [[each.clone() for each in inputs] for inputs in seen[stage]]
        path = int8_path(model, stage)
        write_int8(getattr(floats, stage), typical, path, made_from=fingerprint(network))
