"""Lets parts of a network run from a bundle's integer files, where it has them."""

import copy
import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from foveadent.networks.int8 import Int8Network, int8_path, write_int8

Network = TypeVar("Network", bound=nn.Module)

_MOST_TYPICAL = 200


class Int8Parts:
    """`parts` has each submodule by name, with what makes its result of the flat tensors. Each
    takes one batch of tensors.
    """

    def __init__(self, model: Path | str, parts: Mapping[str, Callable[..., Any]]) -> None:
        paths = {name: int8_path(model, name) for name in parts}
        self._parts, self._copy = parts, None
        is_whole = all(map(Path.exists, paths.values()))
        self._files = {name: Int8Network(path) for name, path in paths.items() if is_whole}

    def applied(self, network: Network) -> Network:
        """As it is on a GPU, and with other weights than those that the files were made from."""
        sources = {file.made_from for file in self._files.values()}
        if not (sources and next(network.parameters()).is_cpu and sources == {_mark(network)}):
            return network
        if self._copy is None:
            quick: Any = copy.deepcopy(network)
            for name, file in self._files.items():
                quick.get_submodule(name).forward = partial(_each, file, self._parts[name])
            self._copy = quick
        return self._copy


def write_int8_parts(
    network: nn.Module, parts: Iterable[str], work: Callable[[], object], out: Path | str
) -> None:
    """The activation ranges are those that the network meets in `work`."""
    seen: dict[nn.Module, list[Tensor]] = defaultdict(list)
    modules = {name: network.get_submodule(name) for name in parts}
    hooks = [
        each.register_forward_pre_hook(lambda module, given: seen[module].extend(given[0].split(1)))
        for each in modules.values()
    ]
    work()
    for hook in hooks:
        hook.remove()
    for name, module in modules.items():
        typical = [
            [each.clone()] for each in seen[module][:: 1 + len(seen[module]) // _MOST_TYPICAL]
        ]
        write_int8(module, typical, int8_path(out, name), made_from=_mark(network))


def _each(file: Int8Network, result: Callable[..., Any], batch: Tensor) -> Any:
    rows: Sequence[list[Tensor]] = [file(each.float()) for each in batch.split(1)]
    return result(*(map(torch.cat, zip(*rows, strict=True)) if rows[1:] else rows[0]))


def _mark(network: nn.Module) -> str:
    """Any training changes the biases, so they tell whether integer files are these weights'."""
    biases = torch.cat([each for each in network.parameters() if each.ndim == 1])
    return hashlib.sha256(biases.half().numpy(force=True).tobytes()).hexdigest()
