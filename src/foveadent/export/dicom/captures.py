"""A picture as a Secondary Capture, and a PDF as an Encapsulated PDF."""

from functools import lru_cache
from typing import Any

import cv2
import highdicom as hd
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from pydicom import Dataset, uid

from foveadent.arrays import Array
from foveadent.export.dicom.provenance import Origin, assign
from foveadent.export.formats.typesetting import font_file

LONGEST_SIDE = 1600


def secondary_capture(rgb: Array, caption: str, origin: Origin) -> Dataset:
    """The caption goes below the picture, since no viewer shows a header."""
    zoom = min(LONGEST_SIDE / max(rgb.shape), 1)
    size = [max(round(side * zoom), 1) for side in rgb.shape[1::-1]]
    reduced = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)
    picture = np.vstack([reduced, _caption_strip(caption, size[0])])
    capture = hd.SOPClass(**_instance(origin, "capture", uid.SecondaryCaptureImageStorage, "OT"))
    assign(
        capture,
        {
            "ImageType": ["DERIVED", "SECONDARY"],
            "PatientOrientation": None,
            "ConversionType": "WSD",
        },
    )
    capture.SourceImageSequence = [_reference(origin)]
    pixels = Dataset()
    pixels.set_pixel_data(picture, "RGB", 8, generate_instance_uid=False)
    capture.update(pixels)
    return capture


def encapsulated_pdf(pdf: bytes, title: str, origin: Origin, *, verified: bool) -> Dataset:
    document = hd.SOPClass(**_instance(origin, "pdf", uid.EncapsulatedPDFStorage, "DOC"))
    assign(
        document,
        {
            "ContentDate": document.InstanceCreationDate,
            "ContentTime": document.InstanceCreationTime,
            "AcquisitionDateTime": None,
            "ConversionType": "WSD",
            "BurnedInAnnotation": "YES",
            "SourceInstanceSequence": [_reference(origin)],
            "DocumentTitle": title,
            "ConceptNameCodeSequence": [],
            "VerificationFlag": "VERIFIED" if verified else "UNVERIFIED",
            "MIMETypeOfEncapsulatedDocument": "application/pdf",
            "EncapsulatedDocument": pdf + b"\0" * (len(pdf) % 2),
            "EncapsulatedDocumentLength": len(pdf),
        },
    )
    return document


@lru_cache(maxsize=8)
def _caption_strip(caption: str, width: int) -> Array:
    line = max(width // 45, 8)
    strip, font = Image.new("RGB", (width, 2 * line)), ImageFont.truetype(font_file(), line)
    ImageDraw.Draw(strip).text((line, line), caption, "white", font, "lm")
    return np.asarray(strip)


def _instance(origin: Origin, kind: str, sop_class: str, modality: str) -> dict[str, Any]:
    return {
        "study_instance_uid": origin.header.StudyInstanceUID,
        "sop_class_uid": sop_class,
        "modality": modality,
        "transfer_syntax_uid": uid.ExplicitVRLittleEndian,
        **origin.instance(kind),
    }


def _reference(origin: Origin) -> Dataset:
    item = Dataset()
    item.ReferencedSOPClassUID = origin.header.SOPClassUID
    item.ReferencedSOPInstanceUID = origin.header.SOPInstanceUID
    return item
