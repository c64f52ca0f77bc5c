"""DICOM files, with or without a preamble."""

from pathlib import Path

import numpy as np
from pydicom import Dataset, dcmread, uid
from pydicom.pixels import apply_color_lut, get_decoder

from foveadent.arrays import Array
from foveadent.errors import InputError
from foveadent.radiograph import dicom_header as header
from foveadent.radiograph.colour import colourfulness, to_grey
from foveadent.radiograph.dicom_tone import to_display
from foveadent.radiograph.guards import check_size, damaged
from foveadent.radiograph.model import Radiograph

# pydicom's first choices for these are several times slower.
_PLUGINS = {
    uid.JPEGBaseline8Bit: "pillow",
    uid.JPEGLSLossless: "pyjpegls",
    uid.JPEGLSNearLossless: "pyjpegls",
}


def read(path: Path, kind: str) -> Radiograph:
    dataset = _open(path)
    stored = _decode(dataset)
    if header.text(dataset, "PhotometricInterpretation") == "PALETTE COLOR":
        stored = apply_color_lut(stored, dataset)
    colour = colourfulness(stored)
    stored = to_grey(stored)
    warnings: list[str] = []
    return Radiograph(
        to_display(stored, dataset, warnings),
        scale=header.scale_of(dataset, warnings),
        geometry=header.geometry_of(dataset),
        patient=header.patient_of(dataset),
        acquired=header.acquired_on(dataset),
        patient_orientation=header.orientation_of(dataset),
        colourfulness=colour,
        warnings=tuple(warnings),
    )


def read_stored(path: Path, kind: str) -> Array:
    return _decode(_open(path))


def _open(path: Path) -> Dataset:
    """Large values stay on disk until the size has been checked."""
    dataset = dcmread(path, force=True, defer_size="1 MB")
    if "PixelData" not in dataset:
        raise InputError(
            "The DICOM file holds no image: it is cut off, or it is a report or an index. "
            "Export the radiograph again."
        )
    columns, rows, frames = (
        int(header.number(dataset, keyword) or 0)
        for keyword in ("Columns", "Rows", "NumberOfFrames")
    )
    check_size(columns, rows, frames)
    if not header.text(dataset.file_meta, "TransferSyntaxUID"):
        implicit, little = dataset.original_encoding
        explicit = uid.ExplicitVRLittleEndian if little else uid.ExplicitVRBigEndian
        dataset.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian if implicit else explicit
    return dataset


def _decode(dataset: Dataset) -> Array:
    syntax = dataset.file_meta.TransferSyntaxUID
    try:
        decoder = get_decoder(syntax)
    except NotImplementedError:
        raise InputError(
            "The DICOM file's compression is not supported. "
            "Export it uncompressed, or as JPEG, JPEG-LS, JPEG 2000 or RLE."
        ) from None
    if not dataset.PixelData:
        raise damaged("its pixels are missing")
    stored, _ = decoder.as_array(dataset, index=0, decoding_plugin=_PLUGINS.get(syntax, ""))
    del dataset.PixelData
    return np.asarray(stored)
