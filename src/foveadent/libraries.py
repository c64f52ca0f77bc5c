"""Loads torch and MONAI in half the time."""

import gc
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib import import_module
from types import SimpleNamespace
from typing import Any

# MONAI and torch import these wherever they are installed, though MONAI needs none of them here.
_OPTIONAL = (
    "triton",
    "pandas",
    "matplotlib",
    "sklearn",
    "tifffile",
    "itk",
    "torchvision",
    "scipy.signal",
)
_Unused = type("Unused", (), {})
# Ignite imports this, and SymPy with it, only to recognise an optimiser that we never use.
_SHARDING = {"torch.distributed.optim": SimpleNamespace(ZeroRedundancyOptimizer=_Unused)}
# MONAI Label's own way to an archive, with Google's sign-in. The server has another.
_THEIR_DICOMWEB = {
    "monailabel.datastore.dicom": SimpleNamespace(DICOMwebClientX=None, DICOMWebDatastore=_Unused),
    "dicomweb_client.ext.gcp.session_utils": SimpleNamespace(
        create_session_from_gcp_credentials=None
    ),
}


@contextmanager
def loading_libraries() -> Iterator[None]:
    """What the block loads stays for good, and so is never searched for garbage."""
    if "monai" in sys.modules:
        yield
        return
    gc.disable()
    try:
        with _standing_in({**dict.fromkeys(_OPTIONAL), **_SHARDING}):
            import_module("monai")
        yield
    finally:
        gc.freeze()
        gc.enable()


def without_their_dicomweb() -> AbstractContextManager[None]:
    """For the block that imports MONAI Label."""
    return _standing_in(_THEIR_DICOMWEB)


@contextmanager
def _standing_in(modules: dict[str, Any]) -> Iterator[None]:
    """For those that are not loaded yet. None fails an import."""
    modules = {name: module for name, module in modules.items() if name not in sys.modules}
    sys.modules.update(modules)
    try:
        yield
    finally:
        for name in modules:
            del sys.modules[name]
