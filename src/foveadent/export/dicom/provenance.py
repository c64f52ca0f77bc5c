"""What ties a result to its source image: patient, study, and UIDs that its content gives."""

import copy
import hashlib
import io
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any

from pydicom import DataElement, Dataset, FileMetaDataset, Sequence, dcmread, dcmwrite, uid
from pydicom.tag import Tag

from foveadent import __version__
from foveadent.errors import InputError
from foveadent.export.dicom.text import TEXT_VRS, decoded, fitted, verbatim
from foveadent.export.formats.typesetting import pdf_content
from foveadent.files.atomic import read_whole
from foveadent.radiograph.dicom.header import acquired_on, scale_of
from foveadent.radiograph.guards import damaged, decoding

MANUFACTURER = "foveadent"
PLAIN_CLASSES = (
    uid.ComputedRadiographyImageStorage,
    uid.DigitalXRayImageStorageForPresentation,
    uid.DigitalXRayImageStorageForProcessing,
    uid.DigitalIntraOralXRayImageStorageForPresentation,
    uid.DigitalIntraOralXRayImageStorageForProcessing,
    uid.SecondaryCaptureImageStorage,
)
RADIOGRAPH_CLASSES = (
    *PLAIN_CLASSES,
    uid.MultiFrameGrayscaleByteSecondaryCaptureImageStorage,
    uid.MultiFrameGrayscaleWordSecondaryCaptureImageStorage,
    uid.MultiFrameTrueColorSecondaryCaptureImageStorage,
    uid.XRayAngiographicImageStorage,
    uid.XRayRadiofluoroscopicImageStorage,
    uid.CTImageStorage,
)

_ALWAYS = (
    *("PatientName", "PatientID", "PatientBirthDate", "PatientSex", "StudyDate", "StudyTime"),
    *("StudyID", "AccessionNumber", "ReferringPhysicianName"),
)
_INHERITED = (
    *_ALWAYS,
    "IssuerOfPatientID",
    "StudyDescription",
    "PatientAge",
    "QualityControlSubject",
    "QualityControlImage",
    "SpecificCharacterSet",
)
_UIDS = ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID", "SOPClassUID")
_REFERENCE = Tag("ReferencedSOPInstanceUID")
_UNSET = "2.25.0"  # Until `adopt`
# All else in an object is its content. These differ each time that it is made.
_PASSING = (
    *("InstanceCreationDate", "InstanceCreationTime", "ContentDate", "ContentTime"),
    *("PresentationCreationDate", "PresentationCreationTime", "SeriesDate", "SeriesTime"),
    *("ContributionDateTime", "DimensionOrganizationUID", "EncapsulatedDocumentLength"),
)
_PASSING_TAGS = frozenset(map(Tag, _PASSING))
_DOCUMENT = Tag("EncapsulatedDocument")
_SERIES_NUMBERS = {"report": 9001, "state": 9002, "capture": 9003, "pdf": 9004, "seg": 9005}


def is_own(manufacturer: object) -> bool:
    return str(manufacturer).strip().casefold() == MANUFACTURER


def derived_uid(*parts: object) -> uid.UID:
    digest = hashlib.sha256(repr(parts).encode()).digest()
    return uid.UID(f"2.25.{uuid.UUID(bytes=digest[:16], version=5).int}")


def assign(dataset: Dataset, values: Any) -> None:
    """By keyword, which pydicom takes although its annotation does not."""
    dataset.update(values)


def aspect_ratio(aspect: float) -> list[int]:
    """A pixel's height and width, as DICOM's whole numbers."""
    return list(Fraction(aspect).limit_denominator(999).as_integer_ratio())


def reference_to(instance: Dataset) -> Dataset:
    item = Dataset()
    item.ReferencedSOPClassUID = instance.SOPClassUID
    item.ReferencedSOPInstanceUID = instance.SOPInstanceUID
    return item


def to_bytes(dataset: Dataset) -> bytes:
    buffer = io.BytesIO()
    dataset.save_as(buffer, enforce_file_format=True)
    return buffer.getvalue()


@dataclass(frozen=True)
class Origin:
    """A source image's header, and the checksum of its pixels."""

    header: Dataset
    checksum: str

    def __post_init__(self) -> None:
        if lacking := [keyword for keyword in _UIDS if not self.header.get(keyword)]:
            cause = f"The DICOM file has no {lacking[0]}, so no result can refer to it."
            raise InputError(cause, code="no-uid")

    @cached_property
    def _inherited(self) -> dict[str, DataElement]:
        return {k: verbatim(self.header, k) for k in _INHERITED if k in self.header}

    @cached_property
    def _identity(self) -> str:
        """All of the header that shows in a result. An archive may have changed its encoding."""
        texts = {keyword: element.value for keyword, element in self._inherited.items()}
        texts |= {keyword: self.header.get(keyword) for keyword in _UIDS}
        texts.pop("SpecificCharacterSet", None)
        stated = {keyword: str(value) for keyword, value in texts.items() if value}
        scale = scale_of(self.header, [])
        return repr((stated, scale and scale.spacing_mm, acquired_on(self.header)))

    def uid(self, *names: str) -> uid.UID:
        return derived_uid(self._identity, self.checksum, *names)

    def instance(self, kind: str) -> dict[str, Any]:
        """The arguments that every highdicom object takes."""
        return {
            "series_instance_uid": _UNSET,
            "sop_instance_uid": _UNSET,
            "series_number": _SERIES_NUMBERS[kind],
            "instance_number": 1,
            "manufacturer": MANUFACTURER,
            "manufacturer_model_name": MANUFACTURER,
            "software_versions": __version__,
            "device_serial_number": "0",
        }

    def stand_in(self) -> Dataset:
        """The source without its patient, for highdicom, which refuses many a real header.

        Any but a plain radiograph's class poses as a Secondary Capture, until `adopt`.
        """
        image = Dataset()
        image.file_meta = FileMetaDataset()
        image.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
        assign(image, dict.fromkeys(_ALWAYS))
        assign(image, {"PhotometricInterpretation": "MONOCHROME2", "SamplesPerPixel": 1})
        pixels = "Rows", "Columns", "PhotometricInterpretation", "SamplesPerPixel"
        for keyword in (*_UIDS, *pixels, "PresentationLUTShape", "LossyImageCompression"):
            if self.header.get(keyword):
                image.add(copy.deepcopy(self.header[keyword]))
        if image.SOPClassUID not in PLAIN_CLASSES:
            image.SOPClassUID = uid.SecondaryCaptureImageStorage
        return image

    def adopt(self, result: Dataset, description: str) -> Dataset:
        """Gives `result` its UIDs, and the source's patient and study.

        An archive keeps one object of each UID, so the UIDs derive from all that `result` holds.
        The patient's id keeps its bytes.
        """
        result.SeriesDescription = description
        content = _digest(result)
        result.SOPInstanceUID = result.file_meta.MediaStorageSOPInstanceUID = self.uid(content)
        result.SeriesInstanceUID = self.uid(content, "series")
        if result.Modality in ("PR", "OT"):
            result.Laterality = None
        result.pop("SpecificCharacterSet", None)
        not_ascii = []
        for item in _items(result):
            elements = (each for each in _parsed(item) if each.VR in TEXT_VRS)
            not_ascii += [each for each in elements if not str(each.value).isascii()]
            if _REFERENCE in item and item[_REFERENCE].value == self.header.SOPInstanceUID:
                item.ReferencedSOPClassUID = self.header.SOPClassUID
        assign(result, dict.fromkeys(_ALWAYS))
        for element in self._inherited.values():
            result.add(copy.copy(element))
        if not_ascii:
            self._reconcile_text(result, not_ascii)
        elif result.Modality == "SR":  # Else pydicom would parse its content, to write it.
            result.set_original_encoding(False, True, result._character_set)
        return result

    def _reconcile_text(self, result: Dataset, not_ascii: list[DataElement]) -> None:
        """UTF-8 is taken where that leaves the id's bytes as they are. Else our text gives way."""
        texts = {keyword: decoded(each, self.header) for keyword, each in self._inherited.items()}
        if all(texts.get(keyword, "").isascii() for keyword in ("PatientID", "IssuerOfPatientID")):
            for keyword, text in texts.items():
                if (element := result[keyword]).VR in TEXT_VRS:
                    result.add(DataElement(element.tag, element.VR, text, validation_mode=0))
            result.SpecificCharacterSet = "ISO_IR 192"
        else:
            for element in not_ascii:
                element.value = fitted(str(element.value), self.header)


def read_result(path: Path) -> Dataset:
    """Reads it so that its patient keeps its bytes in any transfer syntax."""
    content = read_whole(path)
    with decoding("DICOM"):
        result = dcmread(io.BytesIO(content))
        if not result.get("SOPClassUID") or not result.get("SOPInstanceUID"):
            raise damaged("it has no UIDs")
        for element in [verbatim(result, key) for key in _INHERITED if key in result]:
            result.add(element)
    return result


def short_header(result: Dataset) -> bytes:
    """Its patient, study and UIDs, which is all that a later rejection note needs of it."""
    header, buffer = Dataset(), io.BytesIO()
    for keyword in (*_INHERITED, *_UIDS):
        if keyword in result:
            header.add(verbatim(result, keyword))
    dcmwrite(buffer, header, implicit_vr=False, little_endian=True)
    return buffer.getvalue()


def read_short_header(content: bytes) -> Dataset:
    return dcmread(io.BytesIO(content), force=True)


def _digest(dataset: Dataset) -> str:
    digest = hashlib.sha256()
    for element in dataset.elements():
        value: Any = element.value
        if element.tag in _PASSING_TAGS:
            continue
        if element.tag == _DOCUMENT:
            value = pdf_content(value)
        elif isinstance(value, Sequence):
            value = list(map(_digest, value))
        data = value if isinstance(value, bytes) else ascii(value).encode()
        digest.update(f"{element.tag} {len(data)}".encode())
        digest.update(data)
    return digest.hexdigest()


def _items(dataset: Dataset) -> Iterator[Dataset]:
    """It and every dataset below it. One that stands in several places is given once."""
    waiting, seen = [dataset], set()
    while waiting:
        if id(item := waiting.pop()) not in seen:
            seen.add(id(item))
            yield item
            waiting += [below for each in _parsed(item) if each.VR == "SQ" for below in each.value]


def _parsed(dataset: Dataset) -> list[DataElement]:
    """What `content` has left unparsed is ASCII, and names the source's own class."""
    return [each for each in dataset.elements() if isinstance(each, DataElement)]
