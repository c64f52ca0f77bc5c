"""Draws lines, dots and names on a radiograph and warnings on the picture, and saves it."""

import struct
import textwrap
import threading
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from isal import isal_zlib
from PIL import Image, ImageColor, ImageDraw, ImageFont

from foveadent.arrays import Array
from foveadent.export.formats.typesetting import font_file

MAX_SIDE = 4096

_FRACTION_BITS = 4
_CIRCLE = np.exp(2j * np.pi * np.linspace(0, 1, 33))
_FONT_LOCK = threading.Lock()  # A FreeType face serves one thread at a time.
_AMBER = "#ffc860"
_LETTERS = 130  # In a line of a warning
_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_TRUECOLOUR, _UP_FILTER = 2, 2
_STRIP_ROWS = 64  # Filtering the whole picture at once would hold a second copy of it.


class Canvas:
    """Takes positions as x + iy in the radiograph's pixels, and shows oblong ones square."""

    def __init__(
        self,
        pixels: Array,
        pen: float,
        *,
        aspect: float = 1,
        least_side: int = 1,
        most_side: int = MAX_SIDE,
    ) -> None:
        self._stretch = np.array([1, aspect]) / min(1, aspect)
        size = pixels.shape[::-1] * self._stretch
        self.zoom = float(np.clip(size.max(), least_side, most_side) / size.max())
        grey = cv2.convertScaleAbs(pixels, alpha=255)
        size = np.maximum(np.round(size * self.zoom), 1).astype(int)
        self.rgb = cv2.cvtColor(resized(grey, *size.tolist()), cv2.COLOR_GRAY2RGB)
        self.pen = max(1.0, pen * self.zoom)
        self.letter = max(10, round(self.pen * 12))  # The labels' size, in the picture's pixels

    def line(self, points: Iterable[complex], colour: str, *, weight: float = 1) -> None:
        self.lines([np.array(list(points))], colour, weight=weight)

    def lines(self, paths: Array | list[Array], colour: str, *, weight: float = 1) -> None:
        """Several at once, all with the same number of points."""
        width, rgb = max(1, round(self.pen * weight)), ImageColor.getrgb(colour)
        at = self._shrunk(np.asarray(paths)) * 2**_FRACTION_BITS
        fixed = np.stack([at.real, at.imag], axis=-1).round().astype(np.int32)
        cv2.polylines(self.rgb, list(fixed), False, rgb, width, cv2.LINE_AA, _FRACTION_BITS)

    def ring(self, centre: complex, radius: float, colour: str) -> None:
        """`radius` counts a pixel's shorter side."""
        across, down = radius / self._stretch
        ring = centre + across * _CIRCLE.real + 1j * down * _CIRCLE.imag
        self.lines([ring], colour, weight=0.5)

    def dot(self, centre: complex, colour: str) -> None:
        self.line([centre, centre], colour, weight=3.5)

    def labelled(self, labels: Iterable[tuple[str, complex, complex]]) -> Array:
        """The finished picture, with each name in white within a black rim."""
        size = self.letter
        for name, point, side in labels:
            letters, rimmed = _lettering(" ".join(name.split())[:40], size)
            height, width, _ = letters.shape
            reach = complex(side.real * (width - size), side.imag * size) / 2
            corner = self._shrunk(point) + side * size * 0.55 + reach - complex(width, height) / 2
            left, top = round(corner.real), round(corner.imag)
            x, y = max(left, 0), max(top, 0)
            under = self.rgb[y : max(top + height, 0), x : max(left + width, 0)]
            if under.size:
                part = np.s_[y - top : y - top + len(under), x - left : x - left + under.shape[1]]
                under[:] = cv2.multiply(under, ~rimmed[part], scale=1 / 255) + letters[part]
        return self.rgb

    def _shrunk(self, points: Any) -> Any:
        """Held near the canvas, since a user's point may lie anywhere."""
        (across, down), far = self.zoom * self._stretch, 4 * MAX_SIDE
        x, y = (np.real(points) + 0.5) * across - 0.5, (np.imag(points) + 0.5) * down - 0.5
        return np.clip(x, -far, far) + 1j * np.clip(y, -far, far)


def resized(picture: Array, width: int, height: int) -> Array:
    """For the eye. Averaging is slow, and needed only where interpolation would skip pixels."""
    if (height, width) == picture.shape[:2]:
        return picture
    skips = len(picture) > 2 * height or picture.shape[1] > 2 * width
    method = cv2.INTER_AREA if skips else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(picture, (width, height), interpolation=method))


def captioned(rgb: Array, warnings: Sequence[str], caption: str = "") -> Array:
    """With a strip below it, if there is anything to say: a picture may be passed on alone."""
    return np.vstack([rgb, _strip(rgb.shape[1], tuple(warnings), caption)])


def warned(rgb: Array, warnings: Sequence[str]) -> Array:
    """Darkens the top and writes there, for a picture that must keep its radiograph's size."""
    strip = _strip(rgb.shape[1], tuple(warnings), "")[: len(rgb)]
    if len(strip):
        rgb[: len(strip)] = cv2.addWeighted(rgb[: len(strip)], 0.35, strip, 1, 0)
    return rgb


def text_width(text: str) -> float:
    """In the font's size, and enough for semibold letters."""
    return 1.07 * sum(map(_advance, text))


@lru_cache(maxsize=4096)
def _advance(character: str) -> float:
    """Another font sets the scripts beyond these, mostly in squares."""
    with _FONT_LOCK:
        own = _font(100).getlength(character) / 100
    return own if character < "\u0530" or character == "\N{MINUS SIGN}" else max(own, 1.0)


@lru_cache(maxsize=512)
def _lettering(text: str, size: int) -> tuple[Array, Array]:
    """How much of each pixel the letters cover, and they with their rim. Both are centred."""
    with _FONT_LOCK:
        font = _font(size)
        patch = Image.new("L", (2 * round(font.getlength(text) / 2 + size / 2), 2 * size))
        ImageDraw.Draw(patch).text((patch.width / 2, size), text, 255, font, "mm")
    # FreeType's own stroke takes twenty times as long as the letters.
    reach = 2 * max(1, size // 12) + 1
    letters = np.asarray(patch)
    rimmed = cv2.dilate(letters, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (reach, reach)))
    return cv2.cvtColor(letters, cv2.COLOR_GRAY2RGB), cv2.cvtColor(rimmed, cv2.COLOR_GRAY2RGB)


@lru_cache(maxsize=64)
def _font(size: int) -> ImageFont.FreeTypeFont:
    """A face's first word takes forty times as long as its next, since FreeType must hint it."""
    return ImageFont.truetype(font_file(), size)


@lru_cache(maxsize=8)
def _strip(width: int, warnings: tuple[str, ...], caption: str) -> Array:
    large, small = max(width // 45, 8), max(width // 75, 8)
    letters = max(min(_LETTERS, 7 * width // (4 * small)), 1)
    lines = [line for each in warnings for line in textwrap.wrap(f"Warning: {each}", letters)]
    top, pitch = 2 * large if caption else 0, round(1.35 * small)
    strip = Image.new("RGB", (width, top + pitch * len(lines) + small * bool(lines)))
    draw = ImageDraw.Draw(strip)
    draw.text((large, large), caption, "white", ImageFont.truetype(font_file(), large), "lm")
    font = ImageFont.truetype(font_file(), small)
    for number, line in enumerate(lines):
        draw.text((large, top + small // 3 + number * pitch), line, _AMBER, font)
    return np.asarray(strip).reshape(-1, width, 3)


def png_bytes(rgb: Array) -> bytes:
    """Of (rows, columns, RGB) bytes. ISA-L takes 0.03 s for an overlay, OpenCV 0.14 s and Pillow
    0.28 s, so this saves a fifth of the time of `landmark --out`.
    """
    height, width, _ = rgb.shape
    rows, deflate = rgb.reshape(height, -1), isal_zlib.compressobj(1)
    strip, above = np.full((_STRIP_ROWS, 1 + 3 * width), _UP_FILTER, np.uint8), np.uint8(0)
    parts = [
        _SIGNATURE,
        _chunk(b"IHDR", struct.pack(">2I5B", width, height, 8, _TRUECOLOUR, 0, 0, 0)),
    ]
    for top in range(0, height, _STRIP_ROWS):
        own = rows[top : top + _STRIP_ROWS]
        strip[0, 1:], above = own[0] - above, own[-1]
        np.subtract(own[1:], own[:-1], out=strip[1 : len(own), 1:])
        parts.append(_chunk(b"IDAT", deflate.compress(strip[: len(own)].data)))
    return b"".join([*parts, _chunk(b"IDAT", deflate.flush()), _chunk(b"IEND", b"")])


def _chunk(kind: bytes, data: bytes) -> bytes:
    checksum = isal_zlib.crc32(data, isal_zlib.crc32(kind))
    return struct.pack(">I4s", len(data), kind) + data + struct.pack(">I", checksum)
