"""Finds the images among what the user named."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from foveadent.errors import InputError
from foveadent.ledger import Ledger
from foveadent.radiograph.detached import data_file
from foveadent.radiograph.formats import format_of
from foveadent.radiograph.guards import decoding

# A file that claims to be a picture is reported even when it cannot be read.
_IMAGE_ENDINGS = (
    *(".dcm", ".dicom", ".dic", ".ima", ".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff"),
    *(".nii", ".nii.gz", ".nrrd", ".nhdr", ".mha", ".mhd"),
    *(".gif", ".webp", ".heic", ".heif", ".avif", ".jp2", ".jxl"),
)
_LABEL_ENDINGS = (".seg.nrrd", "-label.nrrd")
_SYSTEM_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"}


def find_images(inputs: Sequence[Path]) -> list[Path]:
    """Files in the order named, each once, with folders and DICOMDIRs expanded.

    Whatever was named and yields no image stays in the list, for `read_radiograph` to refuse.
    """
    found: dict[str, Path] = {}
    for named in map(Path, inputs):
        for path in list(_expand(named)) or [named]:
            found.setdefault(os.path.realpath(path), path)
    data_files = {os.path.realpath(data) for data in map(_data_file, found.values()) if data}
    return [path for real, path in found.items() if real not in data_files]


def walk(folder: Path, seen: set[str] | None = None) -> Iterator[Path]:
    """Every visible file below `folder`, sorted, and each folder that cannot be listed."""
    seen = set() if seen is None else seen
    if (real := os.path.realpath(folder)) in seen:
        return
    seen.add(real)
    try:
        entries = [(path, path.is_dir()) for path in sorted(folder.iterdir())]
    except OSError:
        yield folder
        return
    for path, is_folder in entries:
        if not path.name.startswith(".") and path.name not in _SYSTEM_FOLDERS:
            yield from walk(path, seen) if is_folder else [path]


def _expand(named: Path) -> Iterator[Path]:
    if os.path.isdir(named):  # noqa: PTH112  Unlike pathlib's, it never raises.
        yield from _images_in(named)
    elif named.name.upper() == "DICOMDIR" and _format(named) == "DICOM":
        yield from _images_in(named.parent, only="DICOM")


def _images_in(folder: Path, only: str | None = None) -> Iterator[Path]:
    ledgers: dict[Path, Ledger] = {}
    for path in walk(folder):
        if path.parent not in ledgers:
            ledgers[path.parent] = Ledger(path.parent)
        is_result = ledgers[path.parent].lists(path.name)
        if not is_result and _is_image(path) and only in (None, _format(path)):
            yield path


def _is_image(path: Path) -> bool:
    name = path.name.lower()
    if name.endswith(_LABEL_ENDINGS):
        return False
    if not os.access(path, os.R_OK):
        return True
    kind = _format(path)
    if kind == "DICOM":
        return not _is_dicom_document(path)
    return kind is not None or name.endswith(_IMAGE_ENDINGS)


def _format(path: Path) -> str | None:
    try:
        return format_of(path) if path.is_file() else None
    except OSError:
        return None


def _is_dicom_document(path: Path) -> bool:
    """An index, report or presentation state. A damaged file is not known to be one."""
    from pydicom.filereader import read_file_meta_info

    try:
        with decoding("DICOM"):
            sop_class = read_file_meta_info(path).MediaStorageSOPClassUID
    except InputError:
        return False
    return "Storage" in sop_class.name and "Image" not in sop_class.name


def _data_file(path: Path) -> Path | None:
    kind = _format(path)
    try:
        with decoding("a header"):
            data = data_file(path, kind) if kind in ("NRRD", "MetaImage") else None
    except InputError:
        return None
    return data if data and not data.samefile(path) else None
