"""A trained FoID model on disk: a MONAI bundle whose metadata gives its architecture."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from foveadent.bundles.folders import METADATA, reading_metadata, shipped_bundle, trained_configs
from foveadent.bundles.weights import write_weights
from foveadent.errors import InputError
from foveadent.files.atomic import write_durably
from foveadent.foid.comparators import COMPARATORS, Comparator, CutScanWithKeyPointsd
from foveadent.foid.intraoral.network import WEIGHTS as INTRAORAL_WEIGHTS
from foveadent.foid.intraoral.network import IntraoralNetwork
from foveadent.foid.matching.calibration import Calibration, Extent
from foveadent.foid.network import FoidNetwork, PatchEncoder
from foveadent.foid.patches import CutPatchesd
from foveadent.foid.scan import KEY_POINTS
from foveadent.training.processes import is_first
from foveadent.training.saving import saving_bundle

BUNDLE = "foid"
# Format 1 is always pooled, and has one calibration for every extent. Format 2's has no lead,
# and it has no networks for intraoral films.
_FORMAT = 3


class ArchitectureError(InputError):
    code = "bad-architecture"


@dataclass(frozen=True)
class Architecture:
    """The arguments of `PatchEncoder`, `FoidNetwork` and `CutPatchesd`."""

    backbone: str
    stage: int
    grid: tuple[int, int]
    features: int
    width: int
    layers: int
    patch_size: tuple[int, int]
    patch_step: float
    whole_scan: bool
    pooled: bool = True
    method: str = "foid"  # Or one of the paper's comparators

    def __post_init__(self) -> None:
        import timm  # Slow to import

        # timm would fetch a name such as hf-hub:someone/model from the network.
        if ":" in self.backbone or not timm.is_model(self.backbone):
            raise ArchitectureError(f"timm has no model named {self.backbone!r}. Try resnet18.")
        if self.method not in ("foid", *COMPARATORS):
            raise ArchitectureError(f"{self.method!r} is neither FoID nor one of its comparators.")
        if self.whole_scan and not self.pooled:
            raise ArchitectureError(
                "A model of the whole scan has no key points, so it must be pooled."
            )

    def network(self, *, pretrained: bool = False) -> FoidNetwork | Comparator:
        try:
            if self.method in COMPARATORS:
                return COMPARATORS[self.method](self.backbone, pretrained=pretrained)
            encoder = PatchEncoder(self.backbone, self.stage, self.grid, self.features, pretrained)
            return FoidNetwork(encoder, width=self.width, layers=self.layers, pooled=self.pooled)
        except OSError as error:
            raise InputError(
                "ImageNet weights could not be fetched.",
                code="no-imagenet",
                remedy="Start from random weights.",
            ) from error
        except (RuntimeError, AssertionError, IndexError, TypeError) as error:
            raise InputError(
                f"{self.backbone} cannot be cut at stage {self.stage} ({error}).",
                code="bad-stage",
                remedy="Choose another CNN or stage.",
            ) from error

    def cut_patches(self, *, margin: int = 0) -> CutPatchesd:
        if self.method in COMPARATORS:
            return CutScanWithKeyPointsd(self.patch_size, self.patch_step, whole_scan=True)
        settings = self.patch_size, self.patch_step, self.whole_scan, margin
        return CutPatchesd(*settings, mirror_left=not self.pooled)


class FoidSettings(BaseModel, frozen=True):
    architecture: Architecture
    calibration: Calibration


def read_settings(folder: Path | str) -> FoidSettings:
    with reading_metadata(folder, "foid", _FORMAT) as metadata:
        try:
            return FoidSettings.model_validate(metadata)
        except ValidationError as error:
            cause = error.errors()[0].get("ctx", {}).get("error")
            raise cause if isinstance(cause, InputError) else error from None


def save(
    network: FoidNetwork | Comparator,
    architecture: Architecture,
    *,
    like: Path | str,
    to: Path | str,
) -> None:
    """Writes a whole bundle, with the configs of the bundle `like`.

    How strangers score with these weights is not known yet, so the score leaves them out.
    """
    with saving_bundle(network, "foid", like=like, to=to) as metadata:
        metadata["calibration"] = metadata.get("local_calibration", metadata["calibration"])
        metadata["architecture"] = asdict(architecture)
        formats = metadata["network_data_format"]
        image, embedding = formats["inputs"]["image"], formats["outputs"]["pred"]
        image.update(num_channels=len(KEY_POINTS), spatial_shape=architecture.patch_size)
        embedding["num_channels"] = network.features
        if isinstance(network, Comparator):
            channels = {"0": "the whole scan", "1": "its map of key points"}
            image.update(num_channels=2, channel_def=channels)
        elif architecture.whole_scan:
            image.update(num_channels=1, channel_def={"0": "the whole scan"})


def save_intraoral(network: IntraoralNetwork, *, like: Path | str, to: Path | str) -> None:
    """Writes the bundle `like` with these networks, and without the calibration of earlier ones."""
    if is_first():
        copy_bundle(Path(like), Path(to))
        write_weights(network, to, INTRAORAL_WEIGHTS)
        calibration = read_settings(to).calibration.to_json()
        calibration["parts"].pop(Extent.INTRAORAL, None)
        write_calibration(Path(to), calibration)


def copy_bundle(like: Path, to: Path) -> None:
    """With the very same weights, so that a gallery needs no reindexing for it."""
    for name, text in trained_configs(shipped_bundle(BUNDLE)).items():
        write_durably(to / "configs" / name, text)
    for file in (like / METADATA, like / "LICENSE", *like.glob("docs/*"), *like.glob("models/*")):
        if file.is_file():
            write_durably(to / file.relative_to(like), file.read_bytes())


def write_calibration(
    folder: Path, calibration: dict[str, Any], local: dict[str, Any] | None = None
) -> None:
    """`local` is for the score without the learned similarity, which models trained from this
    bundle start with.
    """
    with reading_metadata(folder, "foid", _FORMAT) as metadata:
        metadata |= {"calibration": calibration} | ({"local_calibration": local} if local else {})
    metadata["foid_model_format"] = _FORMAT
    write_durably(folder / METADATA, (json.dumps(metadata, indent=4) + "\n").encode())
