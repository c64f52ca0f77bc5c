"""Finds the MONAI bundles, and reads and writes their weights."""

import hashlib
import pickle
from pathlib import Path
from typing import Any

import torch
from monai.bundle import ConfigParser
from torch import Tensor, nn

from foveadent.errors import InputError
from foveadent.provenance import ModelId

WEIGHTS = Path("models", "model.pt")


def shipped_bundle(name: str) -> Path:
    """The bundle's folder, in the installed wheel or else in the checkout."""
    package = Path(__file__).parent
    installed = package / "monai_bundle" / name
    return installed if installed.is_dir() else package.parents[1] / "monai_bundle" / name


def bundle_folder(name: str, model: Path | None) -> Path:
    """The user's `model` folder, if one is given, or the shipped bundle."""
    if model is None:
        return shipped_bundle(name)
    if not (model / WEIGHTS).is_file() or not (model / "configs" / "metadata.json").is_file():
        raise InputError(f"{model} is not a trained bundle. Give the --out of `foveadent train`.")
    return model


def parse_bundle(folder: Path, *configs: str, **overrides: Any) -> ConfigParser:
    """The bundle's `configs`, merged in order, with `overrides` in place of their entries."""
    parser = ConfigParser()
    parser.read_config([folder / "configs" / config for config in configs])
    parser.read_meta(folder / "configs" / "metadata.json")
    parser.parse()
    for key, value in {"bundle_root": folder, **overrides}.items():
        parser[key] = _literal(value)
    parser.parse()
    return parser


def _literal(value: Any) -> Any:
    """Keeps users' text from being read as a bundle's $expression, @reference or %macro."""
    if isinstance(value, str) and value.lstrip().startswith(("$", "@", "%")):
        return f"$bytes.fromhex('{value.encode().hex()}').decode()"
    if isinstance(value, list | tuple):
        return [_literal(item) for item in value]
    return value


def choose_device(name: str | None = None) -> torch.device:
    """The named device, or a GPU if there is one."""
    if name in (None, "auto"):
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"The device {name!r} is not available. Try --device cpu.") from error


def read_weights(folder: Path | str) -> dict[str, Tensor]:
    path = Path(folder, WEIGHTS)
    try:
        return dict(torch.load(path, map_location="cpu", weights_only=True))
    except (OSError, RuntimeError, EOFError, pickle.UnpicklingError) as error:
        raise InputError(f"{path} is missing or damaged. Restore it, or train again.") from error


def write_weights(network: nn.Module, folder: Path | str) -> None:
    """Saves parameters in half precision, and statistics as they are, in one atomic step."""
    parameters = dict(network.named_parameters())
    state = {
        name: (value.half() if name in parameters else value).detach().cpu().contiguous()
        for name, value in network.state_dict().items()
    }
    path = Path(folder, WEIGHTS)
    path.parent.mkdir(parents=True, exist_ok=True)
    torch.save(state, path.with_suffix(".part"))
    path.with_suffix(".part").replace(path)


def model_id(name: str, folder: Path | str) -> ModelId:
    return ModelId(name, hashlib.sha256(Path(folder, WEIGHTS).read_bytes()).hexdigest())
