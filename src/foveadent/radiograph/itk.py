"""NRRD and MetaImage, through SimpleITK."""

from pathlib import Path

import numpy as np
import SimpleITK as sitk

from foveadent.arrays import Array
from foveadent.radiograph.detached import data_file
from foveadent.radiograph.model import Radiograph
from foveadent.radiograph.slab import Slab, plane_axes


def read(path: Path, kind: str) -> Radiograph:
    return _load(path, kind).to_radiograph()


def read_stored(path: Path, kind: str) -> Array:
    return _load(path, kind).stored


def _load(path: Path, kind: str) -> Slab:
    data_file(path, kind)
    reader = sitk.ImageFileReader()
    reader.SetImageIO("NrrdImageIO" if kind == "NRRD" else "MetaImageIO")
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
    size = reader.GetSize()
    x, y = plane_axes(size)
    image = reader.Execute()
    stored = sitk.GetArrayFromImage(image).reshape(size[y], size[x], -1)
    steps = np.reshape(image.GetDirection(), (len(size), -1)) * image.GetSpacing()
    return Slab(
        stored[..., 0] if stored.shape[2] == 1 else stored,
        np.pad(steps, (0, 1))[:3, [x, y]],
        np.array([*image.GetOrigin(), 0.0][:3]),
    )
