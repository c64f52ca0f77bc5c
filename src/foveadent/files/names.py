"""File names as other systems compare them, and as a terminal can show them."""

import unicodedata

_SYSTEM_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"}


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in _SYSTEM_FOLDERS


def fold(name: str) -> str:
    """Equal for names that Windows or macOS would take for the same."""
    return unicodedata.normalize("NFC", name).casefold()


def printable(text: str) -> str:
    """File names may hold terminal escapes, or bytes of another encoding."""
    if text.replace("\n", "").isprintable():  # A result's JSON is too long to go through by letter.
        return text
    return "".join(c if c.isprintable() or c == "\n" else "\N{REPLACEMENT CHARACTER}" for c in text)
