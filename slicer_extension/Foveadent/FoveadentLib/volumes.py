"""A volume's image for the server, and its pixels' places in the scene."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import slicer
import vtk

from FoveadentLib import nrrd
from FoveadentLib.client import Image, UserError

BARE_PIXELS = "volume.nrrd"
_DETACHED = (".nhdr", ".mhd")  # Their pixels are in a second file.


def image_of(volume: Any) -> Image:
    """The original file where there is one, since it holds the calibration and the patient.

    Otherwise the bare pixels: a volume's spacing may be a print density, and is no scale.
    """
    if volume is None or volume.GetImageData() is None:
        raise UserError("Load a radiograph, and choose it as the image.")
    if volume.GetImageData().GetDimensions()[2] != 1:
        raise UserError("This is a 3-D volume. Choose a single 2-D radiograph.")
    file = _original_file(volume)
    if file:
        return Image(file.name, file.read_bytes())
    pixels = slicer.util.arrayFromVolume(volume)[0]
    grey = pixels if pixels.ndim == 2 else pixels[..., :3].mean(axis=-1)
    return Image(BARE_PIXELS, nrrd.encode(grey))


def require_size(volume: Any, size: Sequence[int]) -> None:
    if list(volume.GetImageData().GetDimensions()[:2]) != list(size):
        raise UserError("The volume no longer has its file's size. Load the radiograph again.")


def ijk_to_ras(volume: Any) -> vtk.vtkMatrix4x4:
    matrix = vtk.vtkMatrix4x4()
    volume.GetIJKToRASMatrix(matrix)
    return matrix


def to_scene(volume: Any, pixel: Sequence[float]) -> list[float]:
    return list(ijk_to_ras(volume).MultiplyDoublePoint([*pixel, 0, 1])[:3])


def to_pixel(volume: Any, position: Sequence[float]) -> list[float]:
    matrix = slicer.util.arrayFromVTKMatrix(ijk_to_ras(volume))
    return np.linalg.solve(matrix, [*position, 1])[:2].tolist()


def add_node(volume: Any, kind: str, name: str) -> Any:
    """A node that shares the volume's transform, so that both keep one frame."""
    node = volume.GetScene().AddNewNodeByClass(kind, f"{volume.GetName()} {name}")
    node.SetAndObserveTransformNodeID(volume.GetTransformNodeID())
    node.CreateDefaultDisplayNodes()
    return node


def _original_file(volume: Any) -> Path | None:
    storage = volume.GetStorageNode()
    if storage and storage.GetFileName() and volume.GetModifiedSinceRead() and _was_edited(volume):
        return None
    names = [storage.GetFileName()] if storage else []
    instances = (volume.GetAttribute("DICOM.instanceUIDs") or "").split()
    if len(instances) == 1 and getattr(slicer, "dicomDatabase", None):
        names.insert(0, slicer.dicomDatabase.fileForInstance(instances[0]))
    files = (Path(name) for name in names if name)
    return next((f for f in files if f.is_file() and f.suffix.lower() not in _DETACHED), None)


def _was_edited(volume: Any) -> bool:
    """Its pixels, that is. A new origin or spacing leaves the file's pixels right."""
    return volume.GetImageData().GetMTime() > volume.GetStorageNode().GetStoredTime().GetMTime()
