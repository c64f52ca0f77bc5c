"""A DICOM file's stored values. Where header and compressed frame disagree, the frame is right."""

import re
import subprocess
import sys
from contextlib import suppress

import numpy as np
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.encaps import encapsulate, get_frame
from pydicom.pixels import convert_color_space, get_decoder

from foveadent.arrays import Array
from foveadent.errors import FormatError, InputError, Message
from foveadent.files.temporary import temporary_folder
from foveadent.radiograph.dicom import codestream
from foveadent.radiograph.dicom.header import number, text
from foveadent.radiograph.guards import check_size, damaged
from foveadent.radiograph.tone import is_ycbcr

PIXEL_KEYWORDS = ("PixelData", "FloatPixelData", "DoubleFloatPixelData")

# Every process of JPEG, the retired ones too; JPEG-LS; JPEG 2000 and HTJ2K
_JPEG_FAMILY = re.compile(r"1\.2\.840\.10008\.1\.2\.4\.(5\d|6[0-6]|70|8[01]|9[0-3]|20[1-3])")
# By a frame's marker: a transfer syntax that decodes it, and pydicom's fastest plugin for that.
# Its one plugin for lossless and 12-bit JPEG is under the GPL, so GDCM decodes those.
_DECODERS = {
    codestream.JPEG_LS: (uid.JPEGLSNearLossless, "pyjpegls"),
    codestream.LOSSLESS_JPEG: (uid.JPEGLossless, None),
    codestream.JPEG_2000: (uid.JPEG2000, "pylibjpeg"),
}
_JPEG_8_BIT, _JPEG_12_BIT = (uid.JPEGBaseline8Bit, "pillow"), (uid.JPEGExtended12Bit, None)
_GDCM_PATIENCE_SECONDS = 120
_GDCM_PROGRAM = """
import sys, numpy, SimpleITK as sitk
image = sitk.ReadImage(sys.argv[1], imageIO="GDCMImageIO")
numpy.save(sys.argv[2], sitk.GetArrayViewFromImage(image)[0])
"""


def decode(dataset: Dataset, warnings: list[str]) -> Array:
    """(rows, columns), or RGB with the channels last. It takes the pixels out of `dataset`."""
    syntax, module = uid.UID(text(dataset.file_meta, "TransferSyntaxUID")), _pixel_module(dataset)
    if _JPEG_FAMILY.fullmatch(syntax):
        stored, photometric = _decode_frame(module, warnings)
    elif syntax in uid.UncompressedTransferSyntaxes and _is_padded_rgb(module, dataset):
        return _without_fourth_byte(module)
    elif syntax == uid.RLELossless or syntax in uid.UncompressedTransferSyntaxes:
        module.file_meta.TransferSyntaxUID = syntax
        stored, photometric = _decode_words(module, number(dataset, "HighBit"))
    else:
        kind = syntax.name if syntax.name != syntax else "a private one"
        raise FormatError(
            f"The DICOM file's compression is not supported: it is {kind}.",
            remedy="Export it uncompressed, or as JPEG, JPEG-LS, JPEG 2000 or RLE.",
        )
    return _as_rgb(stored, photometric, warnings) if stored.ndim == 3 else stored


def decode_jpeg(frame: bytes) -> Array:
    """A JPEG file that Pillow does not take: one of more than 8 bits, or JPEG-LS."""
    stream, dataset = codestream.describe(frame), Dataset()
    check_size(stream.columns, stream.rows)
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.JPEGExtended12Bit
    dataset.Columns, dataset.Rows, dataset.BitsStored = stream.columns, stream.rows, stream.bits
    dataset.add_new("PixelData", "OB", encapsulate([frame]))
    return decode(dataset, [])


def _pixel_module(dataset: Dataset) -> Dataset:
    """The attributes that decoders need, with the usual value for each that is missing."""
    module = Dataset()
    module.file_meta = FileMetaDataset()
    keyword = next(keyword for keyword in PIXEL_KEYWORDS if keyword in dataset)
    module.add(dataset[keyword])
    del dataset[keyword]
    if not module[keyword].value:
        raise damaged("its pixels are missing")

    def take(keyword: str, usual: int) -> int:
        setattr(module, keyword, value := int(number(dataset, keyword) or usual))
        return value

    photometric = text(dataset, "PhotometricInterpretation").upper()
    samples = take("SamplesPerPixel", 3 if photometric.startswith(("RGB", "YBR")) else 1)
    values = take("Rows", 1) * take("Columns", 1) * samples
    bits = take("BitsAllocated", 16 if len(module[keyword].value) >= 2 * values else 8)
    module.BitsStored = min(take("BitsStored", bits), bits)
    take("PixelRepresentation", 0)
    take("PlanarConfiguration", 0)
    module.PhotometricInterpretation = _fitting(photometric, samples)
    return module


def _fitting(photometric: str, samples: int) -> str:
    if samples == 1:
        return "MONOCHROME2"
    return photometric if photometric.startswith("YBR") else "RGB"


def _is_padded_rgb(module: Dataset, dataset: Dataset) -> bool:
    """A screen's 32 bits a pixel, whichever samples and bits the header claims for them."""
    is_rgb = "RGB" in text(dataset, "PhotometricInterpretation").upper()
    return is_rgb and len(module.get("PixelData", b"")) == 4 * module.Rows * module.Columns


def _without_fourth_byte(module: Dataset) -> Array:
    stored = np.frombuffer(module.PixelData, np.uint8).reshape(module.Rows, module.Columns, 4)
    for unused in (3, 0):
        if not np.ptp(stored[..., unused]):
            return np.delete(stored, unused, axis=2)
    raise FormatError("Its RGB pixels have a fourth channel.", remedy="Export it in grey or RGB.")


def _check_length(module: Dataset) -> None:
    """pydicom takes any excess for padding at the end. If each row has it, the picture shears."""
    stated = module.Columns * module.SamplesPerPixel * module.BitsAllocated / 8
    held, rest = divmod(len(module.PixelData), module.Rows)
    if held >= stated + 1 and not rest:
        raise InputError(
            f"Its pixels take {held} bytes a row, and its header states {stated:g}.",
            code="size-mismatch",
            remedy="Export it again, or as a PNG or TIFF.",
        )


def _decode_words(module: Dataset, high_bit: float | None) -> tuple[Array, str]:
    if module.BitsAllocated == 12:  # Packed, as ACR-NEMA allowed
        module.HighBit = module.BitsStored - 1
        return _decode_with_gdcm(module), "RGB"
    if module.BitsAllocated not in (1, 8, 16, 32, 64):
        raise FormatError(
            f"Its BitsAllocated, {module.BitsAllocated}, is not read. Export it again."
        )
    if module.file_meta.TransferSyntaxUID != uid.RLELossless and "PixelData" in module:
        _check_length(module)
    bits = module.BitsStored
    is_raised = high_bit is not None and bits <= high_bit < module.BitsAllocated
    module.BitsStored = int(high_bit or 0) + 1 if is_raised else bits
    decoder = get_decoder(module.file_meta.TransferSyntaxUID)
    stored, properties = decoder.as_array(module, index=0, raw=True)
    # pydicom ignores HighBit. Writers also misstate it, which values that fit below give away.
    if is_raised and int(stored.max()) - int(stored.min()) >= 2**bits:
        stored = stored >> (module.BitsStored - bits)
    return stored, str(properties["photometric_interpretation"])


def _decode_frame(module: Dataset, warnings: list[str]) -> tuple[Array, str]:
    frame = get_frame(module.PixelData, 0, number_of_frames=1)
    stream = codestream.check_codestream(frame, module.Columns, module.Rows)
    del frame
    if stream.columns != module.Columns:
        cause = "The header swaps rows and columns. The compressed picture's own size was taken."
        warnings.append(Message("size-swapped", cause))
    module.Columns, module.Rows, module.SamplesPerPixel = stream[1:4]
    module.BitsAllocated = 8 if stream.bits <= 8 else max(module.BitsAllocated, 16)
    if not 8 < module.BitsStored <= stream.bits:
        module.BitsStored = stream.bits
    module.HighBit, module.PlanarConfiguration = module.BitsStored - 1, 0
    module.PhotometricInterpretation = _fitting(module.PhotometricInterpretation, stream.channels)
    syntax, plugin = _DECODERS.get(stream.marker, _JPEG_12_BIT if stream.bits > 8 else _JPEG_8_BIT)
    module.file_meta.TransferSyntaxUID = syntax
    if plugin:
        with suppress(RuntimeError, ValueError):
            stored, properties = get_decoder(syntax).as_array(
                module, index=0, raw=True, decoding_plugin=plugin
            )
            return stored, str(properties["photometric_interpretation"])
    return _decode_with_gdcm(module), "RGB"


def _as_rgb(stored: Array, photometric: str, warnings: list[str]) -> Array:
    stated = photometric.startswith(("YBR_FULL", "YBR_PARTIAL"))
    seen = is_ycbcr(stored)
    if seen not in (None, stated):
        spaces = ("RGB", "YCbCr")
        cause = f"The header says {spaces[stated]}, but the pixels are {spaces[not stated]}"
        warnings.append(Message("colour-contradicted", f"{cause}, and were read so."))
    if not (stated if seen is None else seen):
        return stored
    if stored.dtype != np.uint8:
        return stored[..., 0]
    return convert_color_space(stored, "YBR_FULL", "RGB")


def _decode_with_gdcm(pixel_module: Dataset) -> Array:
    """ITK's GDCM forgives more than pydicom's decoders do. It runs in a process of its own, since
    it prints to the terminal and aborts on some bad files.

    Give it nothing of tone, which ITK would apply, or of the patient.
    """
    pixel_module.SOPClassUID = uid.SecondaryCaptureImageStorage
    pixel_module.SOPInstanceUID = uid.generate_uid()
    if pixel_module.SamplesPerPixel == 1:
        pixel_module.PhotometricInterpretation = "MONOCHROME2"
    with temporary_folder() as folder:
        source, decoded = folder / "pixels.dcm", folder / "pixels.npy"
        pixel_module.save_as(source, enforce_file_format=True)
        command = [sys.executable, "-P", "-c", _GDCM_PROGRAM, str(source), str(decoded)]
        subprocess.run(command, capture_output=True, check=True, timeout=_GDCM_PATIENCE_SECONDS)
        return np.asarray(np.load(decoded))
