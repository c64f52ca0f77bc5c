"""Reads, writes and exports a bundle's weights."""

import hashlib
import logging
import os
import pickle
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from foveadent.errors import InputError, warn
from foveadent.extras import require
from foveadent.files.atomic import replacing
from foveadent.provenance import ModelId

WEIGHTS = Path("models", "model.pt")
# What torch.load raises, depending on where the file was cut or changed
DAMAGED_WEIGHTS = (OSError, RuntimeError, EOFError, LookupError, ValueError, pickle.UnpicklingError)

_log = logging.getLogger(__name__)


def choose_device(name: str | None = None) -> torch.device:
    """The named device, or a GPU if there is one that works."""
    if name in (None, "auto"):
        return torch.device("cuda" if torch.cuda.is_available() and _gpu_works() else "cpu")
    if device := _tried(name):
        return device
    cause = f"The device {name!r} is not available, or this build of PyTorch cannot run on it."
    raise InputError(cause, code="no-device", remedy="Try the CPU.")


def _gpu_works() -> bool:
    if _tried(f"cuda:{os.environ.get('LOCAL_RANK', 0)}"):  # Under torchrun, this process's own
        return True
    cause = "The CPU is used, since this build of PyTorch cannot run on the GPU. It may be too old."
    warn("gpu-unusable", cause)
    _log.info(cause)  # For the services, which drop warnings
    return False


def _tried(name: str | None) -> torch.device | None:
    """A card that torch has no kernels for counts as available, and even holds tensors."""
    try:
        result = torch.ones(1, device=name) + 1
        return result.device if result.item() else None
    except (RuntimeError, AssertionError, ImportError):
        return None


def read_weights(folder: Path | str, file: Path = WEIGHTS) -> dict[str, Tensor]:
    path = Path(folder, file)
    try:
        return dict(torch.load(path, map_location="cpu", weights_only=True))
    except DAMAGED_WEIGHTS as error:
        raise InputError(
            f"{path} is missing or damaged. Restore it, or train again.", code="damaged-model"
        ) from error


def load_weights(network: nn.Module, folder: Path | str, file: Path = WEIGHTS) -> nn.Module:
    try:
        network.load_state_dict(read_weights(folder, file))
    except RuntimeError as error:
        raise InputError(
            f"The weights in {folder} do not fit its metadata. Train again.", code="damaged-model"
        ) from error
    return network.eval()


def write_weights(network: nn.Module, folder: Path | str, file: Path = WEIGHTS) -> None:
    """Saves parameters in half precision, and statistics as they are, in one atomic step."""
    parameters = dict(network.named_parameters())
    state = {
        name: (value.half() if name in parameters else value).detach().cpu().contiguous()
        for name, value in network.state_dict().items()
    }
    with replacing(Path(folder, file)) as partial:
        torch.save(state, partial)


def model_id(name: str, folder: Path | str) -> ModelId:
    return ModelId(name, hashlib.sha256(Path(folder, WEIGHTS).read_bytes()).hexdigest())


def export_networks(
    networks: Mapping[str, tuple[nn.Module, Sequence[int]]], out: Path | str
) -> list[Path]:
    """Writes NAME.onnx for each network, which takes one tensor of the shape given with it."""
    require("train")
    Path(out).mkdir(parents=True, exist_ok=True)
    paths = [Path(out, f"{name}.onnx") for name in networks]
    for path, (network, shape) in zip(paths, networks.values(), strict=True):
        example = torch.rand(*shape).to(next(network.parameters()))
        torch.onnx.export(
            network.eval(), (example,), path, input_names=["image"], external_data=False
        )
    return paths
