"""A picture as a Secondary Capture, and a PDF as an Encapsulated PDF."""

from collections.abc import Sequence

import highdicom as hd
from pydicom import Dataset, uid

from foveadent.arrays import Array
from foveadent.export.dicom.provenance import Origin, reference_to
from foveadent.export.dicom.text import warnings_text
from foveadent.export.formats.canvas import captioned, resized

LONGEST_SIDE = 1600


def secondary_capture(rgb: Array, caption: str, warnings: Sequence[str], origin: Origin) -> Dataset:
    """The caption and the warnings go below the picture, since no viewer shows a header."""
    zoom = min(LONGEST_SIDE / max(rgb.shape), 1)
    size = [max(round(side * zoom), 1) for side in rgb.shape[1::-1]]
    picture = captioned(resized(rgb, *size), warnings, caption)
    capture = _instance(origin, "capture", uid.SecondaryCaptureImageStorage, "OT")
    capture.ImageType, capture.ConversionType = ["DERIVED", "SECONDARY"], "WSD"
    capture.PatientOrientation = None
    capture.SourceImageSequence = [reference_to(origin.header)]
    if warnings:
        capture.ImageComments = warnings_text(warnings)
    pixels = Dataset()
    pixels.set_pixel_data(picture, "RGB", 8, generate_instance_uid=False)
    capture.update(pixels)
    return capture


def encapsulated_pdf(pdf: bytes, title: str, origin: Origin, *, verified: bool) -> Dataset:
    document = _instance(origin, "pdf", uid.EncapsulatedPDFStorage, "DOC")
    document.ContentDate = document.InstanceCreationDate
    document.ContentTime = document.InstanceCreationTime
    document.AcquisitionDateTime = None
    document.ConversionType = "WSD"
    document.BurnedInAnnotation = "YES"
    document.SourceInstanceSequence = [reference_to(origin.header)]
    document.DocumentTitle = title
    document.ConceptNameCodeSequence = []
    document.VerificationFlag = "VERIFIED" if verified else "UNVERIFIED"
    document.MIMETypeOfEncapsulatedDocument = "application/pdf"
    document.EncapsulatedDocument = pdf + b"\0" * (len(pdf) % 2)
    document.EncapsulatedDocumentLength = len(pdf)
    return document


def _instance(origin: Origin, kind: str, sop_class: str, modality: str) -> Dataset:
    return hd.SOPClass(
        study_instance_uid=origin.header.StudyInstanceUID,
        sop_class_uid=sop_class,
        modality=modality,
        transfer_syntax_uid=uid.ExplicitVRLittleEndian,
        **origin.instance(kind),
    )
