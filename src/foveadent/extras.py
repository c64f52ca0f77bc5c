"""The libraries that only some jobs need, and how to get them."""

from importlib.util import find_spec

from foveadent.errors import InputError

# Each extra of pyproject.toml: what it is for, and the modules that show that it is there
_EXTRAS = {
    "train": ("Training, scoring teeth and exporting", ("onnx", "onnxscript", "pycocotools")),
    "syn": ("SyN registration", ("ants",)),
    "server": ("The server", ("monailabel", "uvicorn", "platformdirs")),
}


def require(extra: str) -> None:
    """Call it before the work starts, since an hour's training needs `onnx` only at its end."""
    job, modules = _EXTRAS[extra]
    if missing := [module for module in modules if not find_spec(module)]:
        raise InputError(
            f"{job} cannot work without {', '.join(missing)}. "
            f"Run: pip install 'foveadent[{extra}]'",
            code="not-installed",
        )
