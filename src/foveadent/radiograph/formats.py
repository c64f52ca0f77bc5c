"""Tells a file's format from its first bytes, and an image's name from its file's."""

import re
import zlib
from pathlib import Path

FORMATS = "DICOM, PNG, JPEG, BMP, TIFF, NIfTI, NRRD or MetaImage"

# In this order: a DICOM preamble may hold a TIFF header.
_SIGNATURES = [
    ("DICOM", rb".{128}DICM"),
    ("PNG", rb"\x89PNG\r\n\x1a\n"),
    ("JPEG", rb"\xff\xd8\xff"),
    ("TIFF", rb"II[*+]\0|MM\0[*+]"),
    ("BMP", rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0"),
    ("NIfTI", rb".{344}n\+1\0|.{4}n\+2\0"),
    ("NRRD", rb"NRRD000\d"),
    ("MetaImage", rb"(\w+ *=[^\n]*\n){0,8}(ObjectType *= *Image|NDims *=)"),
    # Without a preamble: an element of group 2 or 8, then its VR or a short length.
    ("DICOM", rb"(DICM)?([\x02\x08]\0[\0-\x20]\0([A-Z]{2}|.\0\0\0)|\0\x08\0[\0-\x20][A-Z]{2})"),
]
_EXTENSION = re.compile(r"(?<=.)(\.nii\.gz|\.mrk\.json|\.[a-z][a-z0-9]{1,4})\Z", re.I | re.S)


def format_of(path: Path) -> str | None:
    with path.open("rb") as file:
        start = file.read(4096)
    if is_gzip(start):
        return "NIfTI" if _match(_inflate(start)) == "NIfTI" else None
    return _match(start)


def is_gzip(start: bytes) -> bool:
    return start.startswith(b"\x1f\x8b")


def without_extension(name: str) -> str:
    """`a.nii.gz` gives `a`, and a UID such as `1.2.840.7` stays whole."""
    return _EXTENSION.sub("", name)


def _match(start: bytes) -> str | None:
    return next((name for name, magic in _SIGNATURES if re.match(magic, start, re.DOTALL)), None)


def _inflate(start: bytes) -> bytes:
    try:
        return zlib.decompressobj(wbits=31).decompress(start, 1024)
    except zlib.error:
        return b""
