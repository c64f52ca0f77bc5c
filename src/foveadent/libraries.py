"""Loads torch and MONAI quickly, since that is most of a command's time.

Of the time to the first line of `landmark`, the hidden modules save two fifths, and the pause of
the garbage collector a sixth.
"""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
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
    "scipy.optimize",
    "skimage",
    "huggingface_hub",
    "bs4",
)
_Unused = type("Unused", (), {})
# Ignite imports this, and SymPy with it, only to recognise an optimiser that we never use.
_SHARDING = {"torch.distributed.optim": SimpleNamespace(ZeroRedundancyOptimizer=_Unused)}
# MONAI Label's own ways to archives, with ITK and Google's sign-in. The server has another.
_THEIR_ARCHIVES = {
    "monailabel.datastore.dsa": SimpleNamespace(DSADatastore=_Unused),
    "monailabel.datastore.xnat": SimpleNamespace(XNATDatastore=_Unused),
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


@contextmanager
def loading_monai_label() -> Iterator[None]:
    """For the block that imports it. This saves a tenth of the time to the first points."""
    from unittest.mock import patch

    with loading_libraries(), _standing_in(_THEIR_ARCHIVES):
        # It would read every installed package's metadata, twice, to look for SAM 2.
        with patch("importlib.metadata.distributions", list):
            import_module("monailabel.config")
        yield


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
