"""The content items of a structured report, encoded as Explicit VR Little Endian.

A report has thousands of elements. As pydicom's objects they take 0.23 s longer, so this saves a
quarter of `landmark --out --dicom`. The tests give the report to highdicom, dcmtk and dciodvfy.
"""

import io
import struct
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

from pydicom import Dataset
from pydicom.datadict import dictionary_VR
from pydicom.filereader import read_dataset
from pydicom.sr.coding import Code
from pydicom.tag import Tag

CONTAINS, CONTEXT, MODIFIER = "CONTAINS", "HAS OBS CONTEXT", "HAS CONCEPT MOD"
INFERRED = "INFERRED FROM"

Item = bytes


def container(name: Code, children: Sequence[Item], template: str = "") -> Item:
    used = [_encode(MappingResource="DCMR", TemplateIdentifier=template)] if template else None
    more = {"ContinuityOfContent": "SEPARATE", "ContentTemplateSequence": used}
    return _item(CONTAINS, "CONTAINER", name, children, **more)


def text(relation: str, name: Code, value: str) -> Item:
    return _item(relation, "TEXT", name, TextValue=value)


def uid(relation: str, name: Code, value: str) -> Item:
    return _item(relation, "UIDREF", name, UID=value)


def code(relation: str, name: Code, value: Code) -> Item:
    return _item(relation, "CODE", name, ConceptCodeSequence=_code(value))


def number(name: Code, value: float, unit: Code, *children: Item) -> Item:
    digits = repr(float(f"{value:.9g}"))
    measured = _encode(MeasurementUnitsCodeSequence=_code(unit), NumericValue=digits)
    return _item(CONTAINS, "NUM", name, children, MeasuredValueSequence=[measured])


def image(relation: str, source: Dataset, name: Code | None = None) -> Item:
    reference = _encode(
        ReferencedSOPClassUID=source.SOPClassUID, ReferencedSOPInstanceUID=source.SOPInstanceUID
    )
    return _item(relation, "IMAGE", name, ReferencedSOPSequence=[reference])


def region(relation: str, name: Code, source: Dataset, *points: complex) -> Item:
    """A point or a line on the source, in DICOM's coordinates."""
    return _item(
        relation,
        "SCOORD",
        name,
        [image("SELECTED FROM", source, Code("111040", "DCM", "Original Source"))],
        GraphicType="POINT" if len(points) == 1 else "POLYLINE",
        GraphicData=[part for point in points for part in (point.real, point.imag)],
    )


def as_dataset(item: Item) -> Dataset:
    """If its text is ASCII, it stays unparsed, and pydicom writes it as it is."""
    dataset = read_dataset(io.BytesIO(item), False, True, parent_encoding="utf_8")
    if isinstance(item, _Wide):
        for _ in dataset.iterall():  # Parses each element.
            pass
    return dataset


class _Wide(bytes):
    """Holds text that is not ASCII, which may have to be encoded for another character set."""


def _item(
    relation: str, kind: str, name: Code | None, children: Sequence[Item] = (), **values: Any
) -> Item:
    return _encode(
        RelationshipType=relation,
        ValueType=kind,
        ConceptNameCodeSequence=_code(name) if name else None,
        ContentSequence=children or None,
        **values,
    )


def _code(code: Code) -> list[Item]:
    return [_coded(*code[:3])]  # Two codes are equal whatever their meanings.


@lru_cache(maxsize=512)
def _coded(value: str, scheme: str, meaning: str) -> Item:
    return _encode(CodeValue=value, CodingSchemeDesignator=scheme, CodeMeaning=meaning)


def _encode(**values: Any) -> Item:
    parts, is_wide = [], False
    for keyword in sorted((k for k, value in values.items() if value is not None), key=_attribute):
        (group, element, vr), value = _attribute(keyword), values[keyword]
        if vr == b"SQ":
            is_wide |= any(isinstance(each, _Wide) for each in value)
            data = b"".join(struct.pack("<HHI", 0xFFFE, 0xE000, len(each)) + each for each in value)
        elif vr == b"FL":
            data = struct.pack(f"<{len(value)}f", *value)
        else:
            is_wide |= not value.isascii()
            data = value.encode(errors="replace")
            data += (b"\0" if vr == b"UI" else b" ") * (len(data) % 2)
        header = "<HH2s2xI" if vr in (b"SQ", b"UT") else "<HH2sH"
        parts += [struct.pack(header, group, element, vr, len(data)), data]
    return _Wide(b"".join(parts)) if is_wide else b"".join(parts)


@cache
def _attribute(keyword: str) -> tuple[int, int, bytes]:
    return Tag(keyword).group, Tag(keyword).element, dictionary_VR(keyword).encode()
