"""Where ITK puts a picture's pixels. It reads some print densities and ignores others."""

import math
import struct
from typing import Any

from PIL.ExifTags import Base as Tag

from foveadent.radiograph.model import ViewerGeometry


def geometry_of(image: Any, orientation: int) -> ViewerGeometry:
    """Takes a Pillow image that is open but not yet loaded."""
    x, y = _spacing(image)
    if not all(0 < side < math.inf for side in (x, y)):
        x = y = 1.0
    if image.format != "TIFF":
        return ViewerGeometry((x, y, 1.0))
    # ITK mirrors a TIFF's pixels as its orientation says, but never transposes them.
    across, down = ((1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0), (1.0, -1.0))[(orientation - 1) % 4]
    right, bottom = image.tag_v2[Tag.ImageWidth] - 1, image.tag_v2[Tag.ImageLength] - 1
    origin = (right * x * (across < 0), bottom * y * (down < 0), 0.0)
    return ViewerGeometry((x, y, 1.0), origin, (across, 0, 0, 0, down, 0, 0, 0, across * down))


def _spacing(image: Any) -> tuple[float, float]:
    if image.format == "PNG":
        return _png_spacing(image.fp)
    unit_mm, x, y = None, 0, 0
    if image.format == "JPEG":
        unit_mm = {1: 25.4, 2: 10}.get(image.info.get("jfif_unit"))
        x, y = image.info.get("jfif_density", (0, 0))
    elif image.format == "TIFF":
        unit_mm = {2: 25.4, 3: 10}.get(image.tag_v2.get(Tag.ResolutionUnit))
        x, y = (image.tag_v2.get(tag, 0) for tag in (Tag.XResolution, Tag.YResolution))
    return (unit_mm / float(x), unit_mm / float(y)) if unit_mm and x and y else (1.0, 1.0)


def _png_spacing(file: Any) -> tuple[float, float]:
    """From the sCAL chunk, which ITK writes and Pillow skips."""
    file.seek(8)
    while True:
        length, kind = struct.unpack(">I4s", file.read(8))
        if kind in (b"sCAL", b"IDAT", b"IEND"):
            break
        file.seek(length + 4, 1)
    try:
        x, y = map(float, file.read(length)[1:].split(b"\0")) if kind == b"sCAL" else (1.0, 1.0)
    except ValueError:
        return 1.0, 1.0
    return x, y
