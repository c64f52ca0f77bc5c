"""Shortens the wait before a command's first result."""

import gc
import sys
from importlib import import_module


def load_libraries() -> None:
    """Imports torch and MONAI, whose many objects stay, without searching them for garbage."""
    if "monai" in sys.modules:
        return
    gc.disable()
    try:
        import_module("monai")
    finally:
        gc.freeze()
        gc.enable()
