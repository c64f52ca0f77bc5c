"""DICOM images of any class, with or without a preamble."""

from pathlib import Path

import numpy as np
from pydicom import Dataset, uid
from pydicom.pixels import apply_color_lut

from foveadent.errors import InputError
from foveadent.radiograph.dicom import header
from foveadent.radiograph.dicom import tone as dicom_tone
from foveadent.radiograph.dicom.intraoral import is_intraoral, region_of
from foveadent.radiograph.dicom.media import is_document_class
from foveadent.radiograph.dicom.parsing import read_dicom
from foveadent.radiograph.dicom.pixels import PIXEL_KEYWORDS, decode
from foveadent.radiograph.drawings import may_be_drawn_on, without_drawing
from foveadent.radiograph.guards import check_size
from foveadent.radiograph.model import Radiograph
from foveadent.radiograph.single_slice import LabelLayers
from foveadent.radiograph.tone import colourfulness, to_display, to_grey


def read(path: Path, kind: str) -> Radiograph:
    dataset = _open(path)
    geometry = header.geometry_of(dataset)
    header.lift_functional_groups(dataset)
    warnings: list[str] = []
    stored = decode(dataset, warnings)
    photometric = header.text(dataset, "PhotometricInterpretation").upper()
    if photometric == "PALETTE COLOR" and "RedPaletteColorLookupTableDescriptor" in dataset:
        stored = apply_color_lut(stored, dataset)
    is_colour = stored.ndim == 3 and not photometric.startswith("MONOCHROME")
    colour, grey = colourfulness(stored), to_grey(stored)
    if may_be_drawn_on(stored[::7, ::7]):
        grey = without_drawing(grey, stored, warnings)
    return Radiograph(
        to_display(grey) if is_colour else dicom_tone.to_display(grey, dataset, warnings),
        scale=header.scale_of(dataset, warnings),
        aspect=header.aspect_of(dataset),
        geometry=geometry,
        patient=header.patient_of(dataset),
        acquired=header.acquired_on(dataset),
        age=header.age_of(dataset),
        patient_orientation=header.orientation_of(dataset),
        colourfulness=colour,
        warnings=tuple(warnings),
        intraoral=is_intraoral(dataset),
        region=region_of(dataset) if is_intraoral(dataset) else frozenset(),
    )


def read_layers(path: Path, kind: str) -> LabelLayers:
    return LabelLayers(np.atleast_3d(decode(_open(path), [])))


def _open(path: Path) -> Dataset:
    """The pixels stay on disk until their size has been checked."""
    dataset = read_dicom(path, pixels=False)
    size = {keyword: int(header.number(dataset, keyword) or 0) for keyword in ("Columns", "Rows")}
    if all(size.values()):
        check_size(
            size["Columns"], size["Rows"], int(header.number(dataset, "NumberOfFrames") or 1)
        )
    dataset = read_dicom(path, pixels=True)
    if not any(keyword in dataset for keyword in PIXEL_KEYWORDS):
        sop_class = uid.UID(header.text(dataset, "SOPClassUID"))
        cause = f"its class is {sop_class.name}"
        raise InputError(
            "The DICOM file holds no image: "
            f"{cause if is_document_class(sop_class) else 'it is cut off, or is an index'}.",
            code="no-pixels",
            remedy="Export the radiograph itself.",
        )
    if lacking := [keyword for keyword, side in size.items() if not side]:
        raise InputError(
            f"The DICOM header lacks {' and '.join(lacking)}. Export it again.", code="damaged"
        )
    if not header.text(dataset.file_meta, "TransferSyntaxUID"):
        implicit, little = dataset.original_encoding
        explicit = uid.ExplicitVRLittleEndian if little else uid.ExplicitVRBigEndian
        dataset.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian if implicit else explicit
    return dataset
