"""NRRD and MetaImage headers that keep their pixels in another file."""

import os
import re
from pathlib import Path

from foveadent.errors import InputError
from foveadent.radiograph.guards import damaged

_MAX_HEADER_BYTES = 1 << 20
_FIELD = {
    "NRRD": re.compile(rb"(?:^|\r)[ \t]*data ?file: ([^\r\n]*)", re.IGNORECASE | re.MULTILINE),
    "MetaImage": re.compile(rb"ElementDataFile\s*[=:][\s=:]*([^\n]*)"),
}


def data_file(path: Path, kind: str) -> Path | None:
    """None if the pixels follow the header. A header may not point out of its own folder."""
    with path.open("rb") as file:
        start = file.read(_MAX_HEADER_BYTES)
    if kind == "NRRD":
        start = re.split(rb"\n\r?\n", start, maxsplit=1)[0]
    field = _FIELD[kind].search(start)
    if field is None:
        if kind == "MetaImage" or len(start) == _MAX_HEADER_BYTES:
            raise damaged("its header does not end")
        return None
    name = os.fsdecode(field[1].strip())
    if kind == "MetaImage" and name in ("LOCAL", "Local", "local"):
        return None
    if name.startswith("LIST") or "%" in name:
        raise InputError("The header names a series of data files. Export a single 2-D image.")
    target = path.parent / name
    if name == "-" or not target.resolve().is_relative_to(path.parent.resolve()):
        raise InputError(
            "The header names a data file outside its own folder. "
            "Keep the two side by side, or save one .nrrd or .mha file."
        )
    if not target.is_file():
        raise InputError("The header's data file is missing. Copy the two files together.")
    return target
