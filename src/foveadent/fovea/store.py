"""A trained landmark model on disk: a MONAI bundle whose metadata names its landmarks."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torch import nn

from foveadent.bundles import reading_metadata
from foveadent.training.saving import save_bundle

_FORMAT = 1


@dataclass(frozen=True)
class Description:
    names: list[str]
    configuration: str  # "shipped" or "paper"


def describe(folder: Path | str) -> Description:
    with reading_metadata(folder, "landmark", _FORMAT) as metadata:
        names = [str(name) for name in _prediction(metadata)["landmarks"]]
        return Description(names, metadata["configuration"])


def save(
    network: nn.Module,
    names: Sequence[str],
    configuration: str,
    *,
    like: Path | str,
    to: Path | str,
) -> None:
    """Writes a whole bundle, with the configs of the bundle `like`."""
    with reading_metadata(like, "landmark", _FORMAT) as metadata:
        _prediction(metadata).update(landmarks=list(names), spatial_shape=[len(names)])
    save_bundle(network, {**metadata, "configuration": configuration}, like=like, to=to)


def _prediction(metadata: dict[str, Any]) -> dict[str, Any]:
    prediction: dict[str, Any] = metadata["network_data_format"]["outputs"]["pred"]
    return prediction
