"""Turns a stored image into the usual display: upright, with the patient's right on the left."""

from typing import NamedTuple

import numpy as np

from foveadent.arrays import Array
from foveadent.radiograph import Radiograph

_QUARTER_TURN = np.array([[0, 1], [-1, 0]])  # What `np.rot90` does to a direction (x, y)
_MIRRORING_EXIF = (2, 4, 5, 7)


class Orientation(NamedTuple):
    """First `turns` quarter turns anticlockwise, and then perhaps a flip from left to right."""

    turns: int
    mirrored: bool

    def displayed(self, pixels: Array) -> Array:
        turned = np.rot90(pixels, self.turns)
        return np.ascontiguousarray(turned[:, ::-1] if self.mirrored else turned)

    def to_stored(self, shape: tuple[int, ...]) -> Array:
        """The affine map from displayed pixels to those of a stored image of `shape`."""
        axes = np.linalg.matrix_power(_QUARTER_TURN.T, self.turns) * [-1 if self.mirrored else 1, 1]
        centre = (np.array(shape[::-1]) - 1) / 2
        return np.column_stack([axes, centre - axes @ np.abs(axes.T @ centre)])


def file_says_mirrored(radiograph: Radiograph, turns: int) -> bool:
    """Whether the file puts the patient's left on the viewer's left, once it has been turned."""
    letters = radiograph.patient_orientation or ("", "")
    to_left = [("L" in axis) - ("R" in axis) for axis in letters]
    across = (np.linalg.matrix_power(_QUARTER_TURN, turns) @ to_left)[0]
    return bool(across < 0) if across else radiograph.exif_orientation in _MIRRORING_EXIF
