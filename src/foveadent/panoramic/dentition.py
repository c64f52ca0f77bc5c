"""What is found on one panoramic radiograph."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from foveadent.arrays import Array
from foveadent.provenance import ModelId

# Each arch runs from the patient's right to left, which is left to right on the usual display.
UPPER_ARCH = (*range(18, 10, -1), *range(21, 29))
LOWER_ARCH = (*range(48, 40, -1), *range(31, 39))
FDI_NUMBERS = (*UPPER_ARCH, *LOWER_ARCH)
JAW_LANDMARKS = (
    "condyle_right",
    "condyle_left",
    "angle_right",
    "angle_left",
    "sinus_right",
    "sinus_left",
)


@dataclass(frozen=True)
class Tooth:
    """A permanent tooth. `x` and `y` are its mask's centroid, and `score` is in 0..1."""

    fdi: int
    x: float
    y: float
    score: float

    @property
    def is_doubtful(self) -> bool:
        return self.score < 0.5


class Registration(NamedTuple):
    """How an atlas was laid on an image. All is in one small upright raster about the jaw."""

    target: Array  # NaN outside the image
    deformed_atlas: Array
    displacement: Array  # (rows, columns, 2): x and y from each pixel to its place in the atlas
    points: Array  # (6, 2), in the order of JAW_LANDMARKS


@dataclass(frozen=True, eq=False)
class Dentition:
    """Positions are pixels of the image as stored, and sides are the patient's.

    `labels` is uint8 (rows, columns): each tooth's FDI number, and 0 elsewhere. `landmarks` holds
    those of `JAW_LANDMARKS` that lie inside the frame. `mirrored` says that the image was read as
    the mirror image of the usual display, which has the patient's right on the viewer's left.
    """

    teeth: tuple[Tooth, ...]
    labels: Array = field(repr=False)
    landmarks: Mapping[str, tuple[float, float]]
    source: str = field(repr=False)
    warnings: tuple[str, ...]
    model: ModelId
    mirrored: bool = False
    frame: Array | None = field(default=None, repr=False)  # From the arch's plane to the pixels
    registration: Registration | None = field(default=None, repr=False)  # If SyN was used


def universal_number(fdi: int) -> int:
    """The Universal number, 1 to 32, of a permanent tooth."""
    if fdi not in FDI_NUMBERS:
        raise ValueError(f"Expected the FDI number of a permanent tooth, 11 to 48, but got {fdi}.")
    return (*UPPER_ARCH, *reversed(LOWER_ARCH)).index(fdi) + 1


def parse_fdi(name: str) -> int | None:
    """The permanent tooth that is meant by 36, 3.6, 36.0 or tooth_36."""
    number = re.fullmatch(r"(?:tooth|fdi)?[ _-]*([1-4])[.,]?([1-8])(?:[.,]0+)?", name.strip(), re.I)
    return int(number[1] + number[2]) if number else None
