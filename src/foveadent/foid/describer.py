"""The steps from a radiograph to what is compared, as the bundle's inference config names them."""

from collections.abc import Callable, Collection, Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import propcache
import torch
from monai.inferers import Inferer
from monai.transforms import Transform

from foveadent.arrays import Array
from foveadent.bundles import parse_model, refusals_unwrapped
from foveadent.errors import InputError, Message, WrongViewError
from foveadent.foid.comparators import Comparator
from foveadent.foid.corrections import Corrections, correct
from foveadent.foid.intraoral.reader import IntraoralReader
from foveadent.foid.matching.calibration import Calibration
from foveadent.foid.matching.keypoints import NO_KEYPOINTS, Keypoints, find_keypoints
from foveadent.foid.metadata import BUNDLE
from foveadent.foid.network import FoidNetwork
from foveadent.foid.normalisation import normalise
from foveadent.foid.scan import KEY_POINTS, TEETH, Scan
from foveadent.model_store import is_store
from foveadent.networks.int8_parts import Int8Parts
from foveadent.panoramic.dentition import Dentition
from foveadent.panoramic.numberer import ToothNumberer
from foveadent.provenance import ModelId
from foveadent.radiograph import Radiograph
from foveadent.radiograph.region import parse_region
from foveadent.radiograph.transform import over_batches, radiograph_of

Step = Callable[[dict[Hashable, Any]], dict[Hashable, Any]]

Region = Collection[int] | str | None  # FDI numbers, or as `parse_region` reads it

NO_INTRAORAL_MODEL = Message(
    "no-intraoral-model",
    "This model has not learned intraoral films.",
    "Use the shipped model, or teach it them.",
)
_SURELY_INTRAORAL, _MOST_TEETH = 0.9, 10


class Reading(NamedTuple):
    """What one picture shows: a panoramic with its `dentition`, or one or more intraoral films.

    Each of `films` has a scan for every way in which it may lie, the likeliest first.
    """

    films: tuple[tuple[Scan, ...], ...]
    warnings: tuple[str, ...]
    dentition: Dentition | None = None


@dataclass(frozen=True, eq=False)
class Description:
    """`embedding` is a unit vector, laid out as `FoidNetwork` says. `attention` sums to 1 over
    the patches that made it.
    """

    scan: Scan
    embedding: Array = field(repr=False)
    attention: Array = field(repr=False)
    warnings: tuple[str, ...] = field(default=(), repr=False)

    @propcache.cached_property  # Without the lock that keeps the models below from loading twice
    def keypoints(self) -> Keypoints:
        """None are sought on an intraoral film, whose other angle defeats them."""
        return NO_KEYPOINTS if self.scan.intraoral else find_keypoints(self.scan)

    def attention_by_name(self) -> dict[str, float]:
        """Of the key points that are present. Empty for a model that looks at the whole scan."""
        if len(self.attention) != len(KEY_POINTS):
            return {}
        weights = zip(KEY_POINTS, self.attention.tolist(), strict=True)
        return {name: round(weight, 4) for name, weight in weights if weight}

    def to_json(self) -> dict[str, Any]:
        return {"embedding": self.embedding.tolist(), "attention": self.attention_by_name()}


class ToScand(Transform):
    """Numbers the teeth of `image`, applies any `corrections`, and adds `dentition` and `scan`."""

    def __init__(self, device: str | None = None, model: Path | None = None) -> None:
        self._device, self._model = device, model

    @cached_property
    def numberer(self) -> ToothNumberer:
        """Loaded at first use, since reindexing and reconciling need none."""
        return ToothNumberer(model=self._model, device=self._device)

    def __call__(self, data: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        radiograph = radiograph_of(data["image"])
        dentition = data.get("dentition") or self.numberer.number(
            radiograph, mirror=data.get("mirror", False), check_view=data.get("check_view", True)
        )
        if data.get("corrections") is not None:
            dentition = correct(dentition, data["corrections"])
        return {**data, "dentition": dentition, "scan": normalise(radiograph.pixels, dentition)}


@dataclass(frozen=True)
class Describer:
    """`int8` is a bundle whose integer file is used, if it is that of the network's weights."""

    preprocessing: Step
    cut_patches: Step
    network: FoidNetwork | Comparator
    inferer: Inferer
    model: ModelId
    calibration: Calibration
    intraoral: IntraoralReader | None = None
    int8: Path | str | None = None

    def read(
        self,
        radiograph: Radiograph,
        *,
        intraoral: bool = False,
        region: Region = None,
        **options: Any,
    ) -> Reading:
        """An image that is said to be `intraoral`, or to show a `region`, may still be a panoramic,
        and is then read as one. The `options` are those of `scan`.
        """
        if region:
            teeth = parse_region(region if isinstance(region, str) else " ".join(map(str, region)))
            radiograph = replace(radiograph, region=teeth)
        if not (intraoral or radiograph.intraoral or radiograph.region) or options.get("dentition"):
            return self._panoramic(radiograph, options)
        try:
            found = self._reader.read(
                radiograph,
                mirror=options.get("mirror", False),
                check_view=options.get("check_view", True),
            )
        except WrongViewError as refusal:
            try:
                return self._panoramic(radiograph, options)
            except WrongViewError:
                raise refusal from None
        scans = tuple(tuple(each.scan for each in film) for film in found.films)
        is_small = scans[0][0].present.sum() <= _MOST_TEETH
        if not scans[1:] and not (is_small and found.belief > _SURELY_INTRAORAL):
            with suppress(WrongViewError):
                panoramic = self._panoramic(radiograph, options | {"check_view": True})
                if panoramic.films[0][0].present[:TEETH].sum() > _MOST_TEETH:
                    return panoramic
        if options.get("corrections") is not None:
            cause = "Corrected teeth are read for panoramics only."
            raise InputError(
                cause, code="bad-corrections", remedy="Give this film's region instead."
            )
        return Reading(scans, found.warnings)

    def model_of(self, scan: Scan) -> ModelId:
        """The weights that embed it."""
        return self._reader.model if scan.intraoral else self.model

    def scan(
        self,
        image: Radiograph | Path,
        *,
        corrections: Corrections | None = None,
        mirror: bool = False,
        check_view: bool = True,
        dentition: Dentition | None = None,
    ) -> tuple[Scan, Dentition]:
        options = {
            "corrections": corrections,
            "mirror": mirror,
            "check_view": check_view,
            "dentition": dentition,
        }
        with refusals_unwrapped():
            data = self.preprocessing({"image": image, **options})  # type: ignore[dict-item]
        return data["scan"], data["dentition"]

    def describe(self, scan: Scan) -> Description:
        if scan.intraoral:
            return Description(scan, *self._reader.embed(scan))
        patches = torch.from_numpy(self.cut_patches({"scan": scan})["patches"])
        network = self._int8.applied(self.network) if self._int8 else self.network
        with torch.inference_mode():
            outputs = self.inferer(patches[None].to(self.network.device), network.attend)
        embedding, attention = (np.asarray(output[0].cpu()) for output in outputs)
        return Description(scan, embedding, attention)

    def _panoramic(self, radiograph: Radiograph, options: Mapping[str, Any]) -> Reading:
        scan, dentition = self.scan(radiograph, **options)
        return Reading(((scan,),), dentition.warnings, dentition)

    @property
    def _reader(self) -> IntraoralReader:
        if self.intraoral is None:
            raise WrongViewError(NO_INTRAORAL_MODEL)
        return self.intraoral

    @cached_property
    def _int8(self) -> Int8Parts | None:
        return Int8Parts(self.int8, {"encoder.trunk": lambda maps: [maps]}) if self.int8 else None


class FoidInferer(Inferer):
    """Describes a radiograph with the network that MONAI's tools hand over."""

    def __init__(self, describer: Describer) -> None:
        self._describer = describer

    @over_batches
    def __call__(
        self, inputs: Any, network: Any, mirror: bool = False, check_view: bool = True
    ) -> Description:
        describer = replace(self._describer, network=network)
        scan, dentition = describer.scan(inputs, mirror=mirror, check_view=check_view)
        return replace(describer.describe(scan), warnings=dentition.warnings)


def load_describer(*, model: Path | None = None, device: str | None = None) -> Describer:
    """The shipped model, one that `foveadent train identity` wrote, or a model store's two."""
    with refusals_unwrapped():
        teeth = model if model and is_store(model) else None
        parser = parse_model(BUNDLE, model, device_name=device, teeth_model=teeth)
        return parser.get_parsed_content("describer")
