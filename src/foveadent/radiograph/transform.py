"""The reader as the first step of a MONAI pipeline."""

from collections.abc import Hashable, Mapping
from typing import Any

from monai.config import KeysCollection
from monai.transforms import MapTransform

from foveadent.radiograph.model import Radiograph
from foveadent.radiograph.reader import read_radiograph


class LoadRadiographd(MapTransform):
    """Turns a path into a `Radiograph`, and passes a `Radiograph` through unchanged."""

    def __init__(
        self, keys: KeysCollection, spacing_mm: float | tuple[float, float] | None = None
    ) -> None:
        super().__init__(keys)
        self.spacing_mm = spacing_mm

    def __call__(self, data: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        loaded = dict(data)
        for key in self.key_iterator(loaded):
            if not isinstance(loaded[key], Radiograph):
                loaded[key] = read_radiograph(loaded[key], spacing_mm=self.spacing_mm)
        return loaded
