"""Sets PDF pages with Typst and self-contained HTML with Jinja. Users' text is never markup."""

import base64
import json
import logging
import re
from collections.abc import Mapping
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal

import cv2
import jinja2
import typst

from foveadent import __version__
from foveadent.arrays import Array
from foveadent.provenance import NOTICE

Format = Literal["pdf", "png", "svg"]

_log = logging.getLogger(__name__)

# Noto Sans, so that every machine sets the same page. It has Latin, Greek, Cyrillic and Devanagari.
FONT_FOLDERS = [Path(str(files("foveadent.export") / "fonts"))]
# PDF/A suits a patient's record, and refuses a character that no font has instead of losing it.
_STANDARD: Literal["a-2b"] = "a-2b"
_PLAIN = re.compile("[ -~°±\N{MINUS SIGN}†]*")  # Noto Sans has these, so they need no trial.
_TOO_TALL = re.compile(r"zoom (0\.\d+)")  # From `fitted` in page.typ
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def typeset(
    template: str,
    data: Mapping[str, Any],
    *,
    pictures: Mapping[str, Array] | None = None,
    drawings: Mapping[str, str] | None = None,
    format: Format = "pdf",
    ppi: int = 200,
) -> bytes:
    """Fills `templates/<template>.typ`, which reads `data.json`. Each of `pictures`, in bytes of
    grey or of blue, green and red, is there as `<name>.svg`, and so is each of `drawings`.

    A character that no font has is written as its code, like [U+13E3]. A picture has one page.
    """
    data = _showable({"notice": NOTICE, "version": __version__, **data})
    sources = {
        **_templates(),
        "main.typ": _templates()[f"{template}.typ"],
        **{f"{name}.svg": _as_svg(pixels) for name, pixels in (pictures or {}).items()},
        **{f"{name}.svg": svg.encode() for name, svg in (drawings or {}).items()},
    }
    fit: dict[str, float] = {}
    try:
        while True:
            sources["data.json"] = json.dumps(data | fit, allow_nan=False).encode()
            try:
                return _compile(sources, format, ppi)
            except typst.TypstError as error:
                if not (needed := _TOO_TALL.search(str(error))):
                    raise
            # A shrunk page has longer lines and so fewer, which the first guess counts on.
            zoom = float(needed[1]) - 0.005
            fit = {"zoom": zoom if fit or zoom > 0.9 else zoom**0.7}
    finally:
        _age_cache()


def pdf_content(pdf: bytes) -> bytes:
    """Its pages, fonts and pictures, without the metadata, which says when it was set."""
    streams = (part.partition(b"\nstream\n")[2] for part in pdf.split(b"\nendstream"))
    return b"".join(each for each in streams if not each.startswith(b"<?xpacket"))


def font_file() -> str:
    """The pages' own face, for labels in pictures."""
    return str(FONT_FOLDERS[0] / "NotoSans.ttf")


def _compile(sources: Any, format: Format, ppi: int = 200) -> bytes:
    compiler = typst.Compiler(font_paths=_fonts())
    pages = compiler.compile(sources, format=format, ppi=ppi, pdf_standards=_STANDARD)
    assert pages is not None
    return pages[0] if isinstance(pages, list) else pages


def _age_cache() -> None:
    """Typst keeps the layouts of its last ten compilations, which for our pages is 130 MB."""
    for _ in range(4):
        typst.Compiler(font_paths=_fonts()).compile(b"", format="svg")


def _as_svg(pixels: Array) -> bytes:
    """Typst takes only text from memory, and a temporary file would leave a radiograph on disk."""
    height, width = pixels.shape[:2]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}">'
        f'<image width="{width}" height="{height}" href="{picture_uri(pixels)}"/></svg>'
    ).encode()


def _showable(data: Any) -> Any:
    match data:
        case str() if not _PLAIN.fullmatch(data):
            return _with_codes(" ".join(data.split()))
        case str() | float() | int() | None | [float(), float()] | [[float(), float()], *_]:
            return data
        case Mapping():
            return {key: _showable(value) for key, value in data.items()}
        case list() | tuple():
            return [_showable(value) for value in data]
    return data


def _with_codes(text: str) -> str:
    if _can_show(text):
        return text
    _advise_fonts()
    mended = "".join(c if _can_show(c) else _code(c) for c in text)
    # A letter and its mark can each have a font, and yet no font in common.
    return mended if _can_show(mended) else "".join(c if c.isascii() else _code(c) for c in mended)


@cache
def _advise_fonts() -> None:
    _log.warning(
        "No installed font has some characters of a report, so their codes were printed. "
        "On Debian and Ubuntu, install fonts-noto-core and fonts-noto-cjk."
    )


def _code(character: str) -> str:
    return f"[U+{ord(character):04X}]"


@lru_cache(maxsize=256)
def _can_show(text: str) -> bool:
    if _CONTROL.search(text):  # Some fonts have a blank for them.
        return False
    probe = b'#import "fonts.typ": fonts\n#text(font: fonts, read("text"))'
    try:
        _compile({**_templates(), "main.typ": probe, "text": text.encode()}, "pdf")
    except (typst.TypstError, UnicodeEncodeError):
        return False
    return True


@cache
def _fonts() -> typst.Fonts:
    """The system's fonts serve for any script that Noto Sans lacks."""
    return typst.Fonts(font_paths=FONT_FOLDERS, include_embedded_fonts=False)


@cache
def _templates() -> dict[str, bytes]:
    """Each may import any other."""
    folder = files("foveadent.export") / "templates"
    return {each.name: each.read_bytes() for each in folder.iterdir() if each.name.endswith(".typ")}


def render_page(template: str, **values: Any) -> str:
    return (
        _environment().get_template(template).render(notice=NOTICE, version=__version__, **values)
    )


def picture_uri(pixels: Array) -> str:
    """A data URI of uint8 pixels, grey or in OpenCV's blue, green and red."""
    jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 92])[1]
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.tobytes()).decode()}"


@cache
def _environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("foveadent.export"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
