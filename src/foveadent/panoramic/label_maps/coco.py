"""Tooth labels from a COCO file, whose categories name the teeth."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from foveadent.arrays import Array
from foveadent.errors import InputError
from foveadent.extras import require
from foveadent.files.tables import read_text
from foveadent.labels.matching import ImageEntry, Matcher, with_own_labels
from foveadent.labels.segmentation import drawn_on
from foveadent.panoramic.label_maps.segments import painted, tooth_named, warn_passed_over
from foveadent.panoramic.notation import ToothNumberError
from foveadent.radiograph import Radiograph
from foveadent.radiograph.orientation import displayed_shape

_MALFORMED = (KeyError, TypeError, ValueError, AttributeError, IndexError, OverflowError)


class CocoLabels:
    """A category named "tooth" is a tooth of unknown number. One that is no tooth is left out."""

    def __init__(self, path: Path) -> None:
        self._name = path.name
        text = read_text(path)
        try:
            document = json.loads(text)
            categories = _categories(document)
            self._images = {
                ImageEntry(str(each["file_name"]), f"image {each['id']}"): each
                for each in document["images"]
            }
            self._teeth: dict[Any, list[tuple[int, Any]]] = defaultdict(list)
            labels = {name: tooth_named(name) for name in dict.fromkeys(categories)}
            for each, name in zip(document["annotations"], categories, strict=True):
                if label := labels[name]:
                    self._teeth[each["image_id"]].append((label, each["segmentation"]))
        except (*_MALFORMED, RecursionError) as error:
            raise InputError(
                f"{path.name} is not a COCO file. It needs images, categories, and annotations "
                "with segmentations.",
                code="damaged-labels",
            ) from error
        if labels and not self._teeth:
            raise ToothNumberError(
                f"{self._name}: the category {categories[0][:30]!r} is not an FDI number, nor is "
                "any other. Name each 11 to 48, or 'tooth'."
            )
        if strange := [name for name in labels if name.strip().isdigit() and not labels[name]]:
            raise ToothNumberError(
                f"{self._name}: the category {strange[0][:30]!r} is not an FDI number, so the "
                "others may not be either. Name each 11 to 48."
            )
        warn_passed_over(self._name, (name for name, label in labels.items() if not label))
        self._matcher = Matcher(self._images)

    def covers(self, image: Path) -> bool:
        return self._matcher.find(image) is not None

    def covered(self, images: Sequence[Path]) -> list[Path]:
        if covered := with_own_labels(images, self._matcher.find):
            self._matcher.report_unused(self._name)
        return covered

    def teeth(self, image: Path, radiograph: Radiograph) -> Array:
        entry = self._matcher.find(image)
        assert entry is not None
        record, stored = self._images[entry], radiograph.pixels.shape
        shapes = displayed_shape(stored, radiograph.exif_orientation), stored
        if not (shape := next((each for each in shapes if self._has_size(record, each)), None)):
            cause = f"{self._name} gives this image another size. Label the file itself."
            raise InputError(cause, code="label-map-size")
        masks = ((label, _mask(each, shape)) for label, each in self._teeth[record["id"]])
        try:
            labels = painted(masks, shape)
        except _MALFORMED as error:
            cause = f"{self._name} has a damaged segmentation for this image."
            raise InputError(cause, code="damaged-labels") from error
        return drawn_on(labels, radiograph)

    @staticmethod
    def _has_size(record: Any, shape: tuple[int, ...]) -> bool:
        stated = record.get("height", shape[0]), record.get("width", shape[1])
        return [str(side).removesuffix(".0") for side in stated] == [str(side) for side in shape]


def _categories(document: Any) -> list[str]:
    """Each annotation's, by name. DENTEX has one for the quadrant and one for the tooth."""
    endings = ["_1", "_2"] if "categories_2" in document else [""]
    names = {
        ending: {each["id"]: str(each["name"]) for each in document[f"categories{ending}"]}
        for ending in endings
    }
    return [
        "".join(names[ending][each[f"category_id{ending}"]] for ending in endings)
        for each in document["annotations"]
    ]


def _mask(segmentation: Any, shape: tuple[int, ...]) -> Array:
    """Checks first, since pycocotools trusts its input with memory."""
    require("train")
    from pycocotools import mask as coco_mask

    if isinstance(segmentation, dict):
        if tuple(segmentation["size"]) != shape:
            raise ValueError("The run-length mask has another size.")
        if isinstance(segmentation["counts"], str):
            return np.asarray(coco_mask.decode(segmentation), bool)
        counts = np.array(segmentation["counts"], np.int64)
        if counts.min() < 0 or counts.max() > np.prod(shape) or counts.sum() != np.prod(shape):
            raise ValueError("The runs do not fill the image.")
        return np.repeat(np.arange(len(counts)) % 2 > 0, counts).reshape(shape, order="F")
    polygons = [np.array(each, float).reshape(-1, 2) for each in segmentation]
    polygons = [each for each in polygons if len(each) >= 3]
    if not polygons or not all((np.abs(each) < 2 * max(shape)).all() for each in polygons):
        raise ValueError("There is no polygon, or one lies far outside the image.")
    runs = coco_mask.frPyObjects([each.ravel().tolist() for each in polygons], *shape)
    return np.asarray(coco_mask.decode(coco_mask.merge(runs)), bool)
