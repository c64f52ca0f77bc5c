"""The landmarks of one cephalogram."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import wraps
from typing import Literal, TypeVar, cast

from foveadent.arrays import Array
from foveadent.ceph.convention_file import Convention
from foveadent.ceph.scheme import standard_names
from foveadent.provenance import ModelId
from foveadent.radiograph.model import PixelGrid, Scale

T = TypeVar("T")
Peak = Literal["passed", "not-passed", "unsure"]  # Of the pubertal growth


@dataclass(frozen=True)
class Landmark:
    """In pixels of the image as stored. `radius_px` holds the true point nine times in ten,
    and is None for a point that a person placed. Of oblong pixels, it counts the shorter side.
    """

    x: float
    y: float
    radius_px: float | None = None


@dataclass(frozen=True)
class Edge:
    """The skin or a bone as the image shows it, clockwise round it, as x + iy in stored pixels.

    `anchors` gives the index at which each landmark belongs. `schematic` is true where much of
    the edge could not be seen, and the average shape fills the gaps.
    """

    points: tuple[complex, ...] = field(repr=False)
    anchors: Mapping[str, int]
    schematic: bool = False


@dataclass(frozen=True)
class Vertebrae:
    """What the maturation model made of C2 to C4. There is no `stage` if it could not see them.

    `region` has their four corners in stored pixels, from the upper back to the lower back.
    """

    region: tuple[complex, ...]
    model_sha256: str
    peak: Peak = "unsure"
    stage: int | None = None


@dataclass(frozen=True)
class Tracing(PixelGrid):
    landmarks: Mapping[str, Landmark]
    source: str = field(default="", repr=False)
    scale: Scale | None = None
    missing: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    model: ModelId | None = None
    negative: bool = False  # Bone is dark in the radiograph's pixels.
    # The squares that the network looked at: (iterations, levels, 4 corners, 2) a landmark.
    glimpses: Mapping[str, Array] = field(default_factory=dict, repr=False, compare=False)
    convention: str | None = None  # One of `scheme.CONVENTIONS`, or None if it is not known
    learned: Convention | None = field(default=None, repr=False)  # Followed on top of that
    skin: Edge | None = field(default=None, compare=False)
    cortex: Mapping[str, Edge] = field(default_factory=dict, compare=False)  # By outline
    # The marks on the picture's ruler, in stored pixels. `scale` is theirs, or None without a unit.
    ruler_ticks: tuple[tuple[float, float], ...] = field(default=(), repr=False, compare=False)
    # Every how many of them is longer, such as (5, 10), or None if that was not saved
    ruler_pattern: tuple[int, ...] | None = field(default=None, compare=False)
    # Whether the image shows a gap between the back teeth, or None if it was not looked at
    molar_gap_seen: bool | None = field(default=None, compare=False)
    vertebrae: Vertebrae | None = field(default=None, compare=False)
    backend: str | None = None  # What ran the model, such as "onnxruntime-int8"
    aspect: float = 1.0

    @property
    def points(self) -> dict[str, tuple[float, float]]:
        return {name: (point.x, point.y) for name, point in self.landmarks.items()}

    @property
    def standard(self) -> dict[str, Landmark]:
        """The landmarks by their standard names, however they were spelled."""
        names = standard_names(self.landmarks)
        return {names[name]: point for name, point in self.landmarks.items()}

    @property
    def followed(self) -> Convention | str | None:
        return self.learned or self.convention


def once_a_tracing(derive: Callable[[Tracing], T]) -> Callable[[Tracing], T]:
    """Keeps the result on the tracing, which never changes, for its many drawings."""

    @wraps(derive)
    def kept(tracing: Tracing) -> T:
        if (name := derive.__name__) not in vars(tracing):
            vars(tracing)[name] = derive(tracing)
        return cast(T, vars(tracing)[name])

    return kept
