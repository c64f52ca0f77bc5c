"""Every outline that a tracing's points allow."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import numpy as np

from foveadent.arrays import Array
from foveadent.ceph.outlines.curves import pulled
from foveadent.ceph.outlines.jaws import BORDER, CORTEX_POINTS, jaws
from foveadent.ceph.outlines.profile import GAP, SOFT_POINTS, anchors_of, schematic_profile
from foveadent.ceph.outlines.teeth import teeth
from foveadent.ceph.skull import HeadFrame, head_frame
from foveadent.ceph.tracing import Tracing, once_a_tracing


@dataclass(frozen=True, eq=False)
class Outline:
    """`points` are x + iy in stored pixels, and a closed outline ends on its first.

    A `schematic` one is an average shape fitted to the landmarks, and not read from the image.
    Where the lips are parted, no line runs to the point at the index `gap`.
    """

    name: str
    points: Array = field(repr=False)
    schematic: bool
    gap: int | None = None

    @property
    def strokes(self) -> list[Array]:
        return np.split(self.points, [self.gap]) if self.gap else [self.points]


@once_a_tracing
def outlines_of(tracing: Tracing) -> tuple[Outline, ...]:
    """The profile, the jaws and the teeth, each if its points are there.

    `lower_border` is the stretch of `mandible` that was traced in the image.
    """
    frame = head_frame(tracing)
    if frame is None:
        return ()
    points = frame.landmarks(tracing)
    profile, bones = _profile(tracing, frame, points), dict(jaws(points))
    traced = dict(_cortex(tracing, frame, points, bones))
    if "lower_border" in traced:
        bones["mandible"] = np.append(bones["mandible"][:BORDER], traced["lower_border"])
    shapes = bones | traced | dict(teeth(points))
    return (
        *([profile] if profile else []),
        *(Outline(name, frame.to_pixels(at), name not in traced) for name, at in shapes.items()),
    )


def profile_of(tracing: Tracing) -> Outline | None:
    """From the forehead to under the chin, through each soft-tissue point that a person placed."""
    frame = head_frame(tracing)
    return _profile(tracing, frame, frame.landmarks(tracing)) if frame else None


def _profile(tracing: Tracing, frame: HeadFrame, points: dict[str, complex]) -> Outline | None:
    skin = tracing.skin
    if skin is None:
        curve = schematic_profile(points, anchors_of(tracing))
        return None if curve is None else Outline("profile", frame.to_pixels(curve), schematic=True)
    edge = frame.to_head(np.array(skin.points))
    curve = pulled(edge, skin.anchors, points, _placed(tracing), SOFT_POINTS)
    return Outline("profile", frame.to_pixels(curve), skin.schematic, skin.anchors.get(GAP))


def _cortex(
    tracing: Tracing, frame: HeadFrame, points: dict[str, complex], bones: Collection[str]
) -> Iterator[tuple[str, Array]]:
    """The border always runs from Go to Me, where the ramus and the symphysis join it."""
    for name, bone in (("symphysis", "symphysis"), ("lower_border", "mandible")):
        if bone in bones and (edge := tracing.cortex.get(name)):
            slides = CORTEX_POINTS[name]
            placed = _placed(tracing) if name == bone else slides
            curve = pulled(
                frame.to_head(np.array(edge.points)), edge.anchors, points, placed, slides
            )
            yield name, curve if name == bone else curve[::-1]


def _placed(tracing: Tracing) -> set[str]:
    return {name for name, point in tracing.standard.items() if point.radius_px is None}
