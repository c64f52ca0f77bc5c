"""Whether a header calls its image intraoral, and the teeth that its anatomical codes name."""

from collections.abc import Iterator

from pydicom import Dataset, Sequence, uid

from foveadent.radiograph.dicom.header import text
from foveadent.radiograph.region import RegionError, parse_region

_CLASSES = (
    uid.DigitalIntraOralXRayImageStorageForPresentation,
    uid.DigitalIntraOralXRayImageStorageForProcessing,
)
_SIDES = {"R": "right", "L": "left"}


def is_intraoral(dataset: Dataset) -> bool:
    return text(dataset, "Modality").upper() == "IO" or text(dataset, "SOPClassUID") in _CLASSES


def region_of(dataset: Dataset) -> frozenset[int]:
    """The Intra-oral Image module names either the teeth, or a jaw with a part of it and a side."""
    teeth = [_region(each) for each in _meanings(dataset, "PrimaryAnatomicStructureSequence")]
    if any(teeth):
        return frozenset().union(*teeth)
    words = [_SIDES.get(text(dataset, "ImageLaterality").upper(), "")]
    words += _meanings(dataset, "AnatomicRegionSequence")
    for jaw in _items(dataset, "AnatomicRegionSequence"):
        words += _meanings(jaw, "AnatomicRegionModifierSequence")
    return _region(" ".join(each for each in words if _region(each)))


def _items(dataset: Dataset, keyword: str) -> list[Dataset]:
    return list(items) if isinstance(items := dataset.get(keyword), Sequence) else []


def _meanings(dataset: Dataset, keyword: str) -> Iterator[str]:
    """The standard's own, since a file's may be in any language. ISO 3950's codes are FDI's."""
    from pydicom.sr.codedict import codes  # Slow to import
    from pydicom.sr.coding import Code

    groups = codes.cid4016, codes.cid4017, codes.cid4018, codes.cid4019
    known = [code for group in groups for code in group.concepts.values()]
    for item in _items(dataset, keyword):
        value, scheme = text(item, "CodeValue"), text(item, "CodingSchemeDesignator")
        if scheme.upper().replace("_", "") in ("ISO3950", "FDI"):
            yield value
        else:
            given = Code(value, "SRT" if scheme == "SNM3" else scheme, "")
            yield next((each.meaning for each in known if each == given), text(item, "CodeMeaning"))


def _region(words: str) -> frozenset[int]:
    try:
        return parse_region(words)
    except RegionError:
        return frozenset()
