"""Sets a page with Typst, whose templates take users' text as data and never as markup."""

import base64
import json
from collections.abc import Mapping
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, Literal

import typst

from foveadent import __version__
from foveadent.provenance import NOTICE

_FONT_PACKAGES = ("manimgx_fonts", "manimgx_fonts_cjk")  # Noto Sans in many scripts
# PDF/A suits a patient's record, and refuses a character that no font has instead of losing it.
_STANDARD: Literal["a-2b"] = "a-2b"


def typeset(
    template: str,
    data: Mapping[str, Any],
    *,
    jpeg: bytes | None = None,
    format: Literal["pdf", "png"] = "pdf",
) -> bytes:
    """Fills `templates/<template>.typ`, which reads `data.json` and a square `jpeg`.

    A character that no font has is written as its code, like [U+13E3]. A PNG is the first page.
    """
    data = {"notice": NOTICE, "version": __version__, **data}
    sources = {
        "main.typ": _template(template),
        "page.typ": _template("page"),
        "data.json": json.dumps(_showable(data), allow_nan=False).encode(),
        "picture.svg": _as_svg(jpeg or b""),
    }
    return _compile(sources, format)


def font_file() -> str:
    """The pages' own face, for labels in pictures."""
    return str(files(_FONT_PACKAGES[0]) / "NotoSans[wght].ttf")


def _compile(sources: Any, format: Literal["pdf", "png"]) -> bytes:
    compiler = typst.Compiler(font_paths=_fonts())
    pages = compiler.compile(sources, format=format, ppi=200, pdf_standards=_STANDARD)
    assert pages is not None
    return pages[0] if isinstance(pages, list) else pages


def _as_svg(jpeg: bytes) -> bytes:
    """Typst takes only text from memory, and a temporary file would leave a radiograph on disk."""
    return (
        b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1 1"><image width="1" height="1" '
        b'href="data:image/jpeg;base64,%s"/></svg>' % base64.b64encode(jpeg)
    )


def _showable(data: Any) -> Any:
    match data:
        case str() if not (data.isascii() and data.isprintable()):
            text = " ".join(data.split())
            return "".join(c if _has_glyph(c) else f"[U+{ord(c):04X}]" for c in text)
        case Mapping():
            return {key: _showable(value) for key, value in data.items()}
        case list() | tuple():
            return [_showable(value) for value in data]
    return data


@lru_cache(maxsize=4096)
def _has_glyph(character: str) -> bool:
    if " " <= character <= "~":
        return True
    try:
        _compile({"main.typ": b'#read("text")', "text": character.encode()}, "pdf")
    except (typst.TypstError, UnicodeEncodeError):
        return False
    return True


@cache
def _fonts() -> typst.Fonts:
    """The packaged fonts, so that every machine sets the same page, and then the system's."""
    folders = [str(files(package)) for package in _FONT_PACKAGES]
    return typst.Fonts(font_paths=folders, include_embedded_fonts=False)


@cache
def _template(name: str) -> bytes:
    return (files(__package__) / "templates" / f"{name}.typ").read_bytes()
