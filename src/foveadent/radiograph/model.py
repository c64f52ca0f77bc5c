"""A radiograph in memory."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import Any, Self, cast

import numpy as np

from foveadent.arrays import Array
from foveadent.errors import Message
from foveadent.radiograph.patient import Patient


@dataclass(frozen=True)
class Scale:
    """True millimetres a pixel, (x, y), and where they came from."""

    spacing_mm: tuple[float, float]
    source: str

    @property
    def may_be_magnified(self) -> bool:
        """A detector's scale makes a head about a tenth too large."""
        return self.source in ("detector", "header")


class PixelGrid:
    """The size and shape of a pixel, for a radiograph and for what is traced on it.

    `aspect` is a pixel's height over its width. It is known where the size is not, and a `scale`
    sets it.
    """

    scale: Scale | None
    aspect: float
    warnings: tuple[str, ...]

    def __post_init__(self) -> None:
        across, down = self.pixel_size
        object.__setattr__(self, "aspect", round(down / across, 6))

    @property
    def pixel_size(self) -> tuple[float, float]:
        """Across and down: in millimetres, or without a scale in a pixel's widths."""
        return self.scale.spacing_mm if self.scale else (1.0, self.aspect)

    def with_aspect(self, aspect: float | None) -> Self:
        """A user's spacing stays the width. Any other scale may have either side wrong."""
        if aspect is None or math.isclose(aspect, self.aspect, rel_tol=1e-3):
            return self
        scale, warnings, width = None, self.warnings, self.pixel_size[0]
        if self.scale and self.scale.source == "user":
            scale = Scale((width, width * aspect), "user")
        elif self.scale:
            cause = f"The {self.scale.source} scale is for another shape of pixel and was ignored."
            warnings += (Message("spacing-ignored", cause),)
        return cast(Self, replace(cast(Any, self), scale=scale, aspect=aspect, warnings=warnings))


@dataclass(frozen=True)
class ViewerGeometry:
    """Where ITK and Slicer put the file's pixels in LPS. Never use it to measure."""

    spacing: tuple[float, float, float] = (1.0, 1.0, 1.0)
    origin: tuple[float, float, float] = (0.0, 0.0, 0.0)
    direction: tuple[float, ...] = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0)

    @classmethod
    def from_steps(
        cls, across: Array, down: Array, spacing: tuple[float, float], origin: Sequence[float]
    ) -> "ViewerGeometry":
        """From the directions of a row and of a column. If they span no plane, they are ignored."""
        with np.errstate(all="ignore"):
            axes = np.stack([across, down, np.cross(across, down)], axis=1)
            axes = axes / np.linalg.norm(axes, axis=0)
        direction = axes if np.isfinite(axes).all() else np.eye(3)
        left, back, up = np.nan_to_num(origin, posinf=0, neginf=0).tolist()
        return cls((*spacing, 1.0), (left, back, up), tuple(direction.ravel().tolist()))

    def to_lps(self, pixels: Array) -> Array:
        """Takes (..., 2) pixel positions to (..., 3)."""
        return np.asarray(np.asarray(pixels) @ self._axes().T + self.origin)

    def to_pixels(self, lps: Array) -> Array:
        """Takes (..., 3) positions to the nearest (..., 2) in the image's plane."""
        return np.asarray((np.asarray(lps) - self.origin) @ np.linalg.pinv(self._axes()).T)

    def _axes(self) -> Array:
        return np.asarray((np.reshape(self.direction, (3, 3)) * self.spacing)[:, :2])


@dataclass(frozen=True, eq=False)
class Radiograph(PixelGrid):
    """`pixels` is float32 (rows, columns) in 0..1, laid out as stored, with the file's polarity
    applied, so that bone is bright unless the file is an unmarked negative.
    """

    pixels: Array = field(repr=False)
    source: str = field(default="", repr=False)
    scale: Scale | None = None
    geometry: ViewerGeometry = ViewerGeometry()
    patient: Patient = field(default=Patient(), repr=False)
    acquired: date | None = field(default=None, repr=False)
    patient_orientation: tuple[str, str] | None = None  # DICOM's: along a row, down a column
    exif_orientation: int = 1
    colourfulness: float = 0.0  # Near 0 for grey or evenly tinted images, large for photographs
    sha256: str = ""
    warnings: tuple[str, ...] = ()
    age: float | None = field(default=None, repr=False)  # In years, if the file states one
    aspect: float = 1.0
    intraoral: bool = False  # Whether the file says that it is
    region: frozenset[int] = frozenset()  # The teeth that it is said to show, by FDI number

    @cached_property
    def pixel_checksum(self) -> str:
        """The same for two files that show one picture, whatever their headers and compression."""
        # Exact sums of each row and column, since a hash of all pixels is several times slower.
        words = np.ascontiguousarray(self.pixels, np.float32).view(np.uint32)
        sums = (words.sum(axis=axis, dtype="<u8").tobytes() for axis in (0, 1))
        return hashlib.sha256(b"".join(sums)).hexdigest()

    @property
    def is_colourful(self) -> bool:
        return self.colourfulness > 0.1
