"""What is found on one panoramic radiograph."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from foveadent.arrays import Array
from foveadent.panoramic import arch, notation
from foveadent.panoramic.notation import FDI_NUMBERS, ToothNumberError
from foveadent.provenance import ModelId

JAW_LANDMARKS = (
    "condyle_right",
    "condyle_left",
    "angle_right",
    "angle_left",
    "sinus_right",
    "sinus_left",
)
_FEWEST_MILK_TEETH = 2  # One may be left in an adult.
_UNGROWN = 0.8  # A second molar's length over the first's, while its roots are still forming
_EXTENTS = {  # By the FDI quadrants that are shown
    (1, 2, 3, 4): "whole",
    (1, 2): "maxilla",
    (3, 4): "mandible",
    (1, 4): "right side",
    (2, 3): "left side",
    (1,): "upper right",
    (2,): "upper left",
    (3,): "lower left",
    (4,): "lower right",
}


@dataclass(frozen=True)
class Tooth:
    """A permanent tooth. `x` and `y` are its mask's centroid, and `score` is in 0..1. `rival` is
    another number that a gap beside it makes about as likely.
    """

    fdi: int
    x: float
    y: float
    score: float
    rival: int | None = None

    @property
    def is_doubtful(self) -> bool:
        return self.score < 0.5 or self.rival is not None


@dataclass(frozen=True)
class Other:
    """A milk tooth, an implant or a pontic. `label` is its value in a label map."""

    label: int
    x: float
    y: float
    score: float

    @property
    def kind(self) -> str:
        return notation.kind_of(self.label)

    @property
    def place(self) -> int:
        return notation.place_of(self.label)

    @property
    def name(self) -> str:
        return notation.label_name(self.label)


class AtlasFit(NamedTuple):
    """How an atlas was laid on an image. All is in one small upright raster about the jaw."""

    target: Array  # NaN outside the image
    deformed_atlas: Array
    displacement: Array  # (rows, columns, 2): x and y from each pixel to its place in the atlas
    points: Array  # (6, 2), in the order of JAW_LANDMARKS


@dataclass(frozen=True, eq=False)
class Dentition:
    """Positions are pixels of the image as stored, and sides are the patient's.

    `labels` is uint8 (rows, columns): each permanent tooth's FDI number, and 0 elsewhere.
    `landmarks` holds those of `JAW_LANDMARKS` that the image shows. `mirrored` says that the image
    was read as the mirror image of the usual display, which has the patient's right on the viewer's
    left. `out_of_view` holds the places, by FDI number, that lie beyond the image or in a part of
    the jaws that was not recovered. Their teeth are neither present nor absent.
    """

    teeth: tuple[Tooth, ...]
    labels: Array = field(repr=False)
    landmarks: Mapping[str, tuple[float, float]]
    source: str = field(repr=False)
    warnings: tuple[str, ...]
    model: ModelId
    mirrored: bool = False
    frame: Array | None = field(default=None, repr=False)  # From the arch's plane to the pixels
    registration: AtlasFit | None = field(default=None, repr=False)  # If SyN was used
    others: tuple[Other, ...] = ()
    other_labels: Array | None = field(default=None, repr=False)  # The label map of `others`
    out_of_view: frozenset[int] = frozenset()
    turns: int = 0  # So many quarter turns anticlockwise make the image upright.
    negative: bool = False

    @cached_property
    def all_labels(self) -> Array:
        """The label map with the teeth and the `others`."""
        if self.other_labels is None:
            return self.labels
        return np.where(self.labels > 0, self.labels, self.other_labels)

    @property
    def extent(self) -> str:
        """Such as "whole", "mandible", "left side" or "upper right", or else "part"."""
        hidden = [fdi // 10 for fdi in self.out_of_view]
        return _EXTENTS.get(tuple(q for q in range(1, 5) if hidden.count(q) <= 4), "part")

    @property
    def milk_teeth(self) -> tuple[int, ...]:
        return tuple(each.label for each in self.others if each.kind == notation.MILK)

    @cached_property
    def not_formed(self) -> frozenset[int]:
        """A child's third molars that do not show yet. They are neither present nor absent."""
        lacking = {18, 28, 38, 48} - {each.fdi for each in self.teeth} - self.out_of_view
        return frozenset(
            lacking - {each.place for each in self.others} if lacking and self._is_child() else ()
        )

    @property
    def sides(self) -> str:
        """What was assumed, since pixels cannot prove it."""
        side = "right" if self.mirrored else "left"
        upright = ", once the film is upright" * bool(self.turns)
        return f"The patient's right is taken to be on the viewer's {side}{upright}."

    def _is_child(self) -> bool:
        if len(self.milk_teeth) >= _FEWEST_MILK_TEETH:
            return True
        upright = np.rot90(self.labels, self.turns)[:, ::3]
        first, second = (
            np.array([np.count_nonzero((upright == 10 * q + place).any(1)) for q in range(1, 5)])
            for place in (6, 7)
        )
        both = (first > 0) & (second > 0)
        return bool(both.sum() > 2 and np.median(second[both] / first[both]) < _UNGROWN)

    def with_labels(
        self,
        labels: Array,
        scores: Mapping[int, float] | None = None,
        rivals: Mapping[int, int] | None = None,
    ) -> "Dentition":
        """With the teeth and others of a map of `notation.LABELS`. Scores are 1 unless given."""
        values = np.unique(labels[labels != 0]).tolist()
        if strange := [value for value in values if value not in notation.LABELS]:
            raise ToothNumberError(
                f"The label map holds {strange[0]}. Use FDI numbers, 11 to 48 or 51 to 85, with "
                "100 added for an implant and 200 for a pontic."
            )
        labels, values = labels.astype(np.uint8), list(map(int, values))
        found = [
            (value, x, y, scores[value] if scores else 1.0)
            for value, (x, y) in zip(values, arch.centroids(labels, values).tolist(), strict=True)
        ]
        others = tuple(Other(*each) for each in found if each[0] not in FDI_NUMBERS)
        permanent = arch.permanent_only(labels)
        return replace(
            self,
            teeth=tuple(
                Tooth(*each, (rivals or {}).get(each[0]))
                for each in found
                if each[0] in FDI_NUMBERS
            ),
            labels=permanent,
            others=others,
            other_labels=labels - permanent if others else None,
            out_of_view=self.out_of_view - set(map(notation.place_of, values)),
        )
