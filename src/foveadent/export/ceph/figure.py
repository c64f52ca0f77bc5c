"""The report's picture: the head upright, facing right and at true aspect."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from foveadent.arrays import Array, to_pairs
from foveadent.ceph.scheme import standard_names
from foveadent.ceph.skull import Pose, find_pose, true_points, true_radii, upright
from foveadent.ceph.tracing import Tracing
from foveadent.ceph.visit import Visit
from foveadent.export.ceph import lines
from foveadent.export.ceph.drawing import Drawing
from foveadent.export.ceph.labels import Label, Placed, arranged
from foveadent.export.formats.canvas import resized
from foveadent.radiograph import Radiograph

_SIDE_PX = 900
_RULER_REACH = 0.65  # From the figure's centre, in sides of a figure of the points alone
_BARS_MM = (100, 50, 20, 10, 5)
# In sides of the figure: the labels' size, and the corners of the legend and of the scale's bar
_LETTER, _RESERVED = 0.0212, ((0j, 0.36 + 0.07j), (0.91j, 0.3 + 1j))


@dataclass(frozen=True)
class Window:
    """A square around some points. Templates place things by fractions of its side."""

    corner: complex
    side: float

    @classmethod
    def around(cls, points: list[complex], *, room: float) -> "Window":
        first, last = lines.bounds(points or [0j])
        side = room * max((last - first).real, (last - first).imag) or 100.0
        return cls((first + last) / 2 - side * (0.5 + 0.5j), side)

    def place(self, point: complex) -> list[float]:
        at = (point - self.corner) / self.side
        return [at.real, at.imag]

    def polyline(self, line: lines.Polyline) -> dict[str, Any]:
        points = to_pairs((line.points - self.corner) / self.side, 4)
        return {"points": points, "weight": line.weight, "dashed": line.is_dashed}

    def scale_bar(self) -> dict[str, Any] | None:
        length = next((mm for mm in _BARS_MM if 0.02 < mm / self.side < 0.25), None)
        return {"label": f"{length} mm", "length": length / self.side} if length else None


def tracing_figure(
    visit: Visit, chosen: Drawing | None = None
) -> tuple[dict[str, Any], dict[str, Array]]:
    """What the template draws, and the picture to lie beneath it if the radiograph is at hand."""
    tracing = visit.tracing
    stored = true_points(tracing)
    pose = find_pose(stored) or Pose()
    points = {name: pose.apply(point) for name, point in stored.items()}
    drawn = upright_polylines(tracing, chosen.as_stored().lines if chosen else ())
    # A user is asked for the unit of a ruler that gave no scale, and so must see it.
    window = _window(list(points.values()), drawn, _RULER_REACH if tracing.scale else np.inf)
    names, radii = standard_names(tracing.landmarks), true_radii(tracing)
    marks = [
        {
            "at": window.place(at),
            "radius": min(0.5, radii.get(name, 0) / window.side),
            "colour": lines.MODEL_COLOUR if name in radii else lines.PERSON_COLOUR,
        }
        for name, at in points.items()
    ]
    placed = arranged(
        [*point_labels(points, names), *(chosen.values if chosen else ())],
        _LETTER * window.side,
        (window.corner, window.corner + window.side * (1 + 1j)),
        [each.points for each in drawn],
        [(window.corner + a * window.side, window.corner + b * window.side) for a, b in _RESERVED],
    )
    drawing = {
        "lines": [window.polyline(each) | {"colour": lines.COLOURS[each.kind]} for each in drawn],
        "legend": lines.SCHEMATIC_LEGEND if any(each.schematic for each in drawn) else "",
        "marks": marks,
        "letter": _LETTER,
        **lettering(placed, window, "#ffffff", lines.GRADE_COLOURS),
        "bar": window.scale_bar() if tracing.scale else None,
        "has_picture": visit.radiograph is not None,
    }
    film = visit.radiograph
    return drawing, {"picture": _picture(film, tracing, window, pose)} if film else {}


def upright_polylines(
    tracing: Tracing, planes: Sequence[lines.Polyline] = ()
) -> list[lines.Polyline]:
    drawn = lines.tracing_polylines(tracing, planes)
    curves = upright(tracing, (each.points for each in drawn))
    return [replace(each, points=curve) for each, curve in zip(drawn, curves, strict=True)]


def point_labels(
    points: Mapping[str, complex], names: Mapping[str, str] | None = None
) -> list[Label]:
    """`points` face right. `names` gives the standard name of each that is spelled otherwise."""
    return [
        Label((name[:40],), points[standard], lines.label_side(standard, points))
        for name, standard in (names or {name: name for name in points}).items()
    ]


def lettering(
    placed: Sequence[Placed], window: Window, ink: str, by_grade: Sequence[str]
) -> dict[str, Any]:
    """Each line of text for `lettered` in page.typ, and the leaders for its `polyline`."""
    texts: list[dict[str, Any]] = []
    leaders = []
    for each in placed:
        colour = ink if each.label.grade is None else by_grade[each.label.grade]
        texts += [
            {"text": text, "at": window.place(at), "colour": colour, "bold": row == len(each.rows)}
            for row, (text, at) in enumerate(each.rows, start=1)
        ]
        if each.leader is not None:
            ends = list(map(window.place, each.leader.tolist()))
            leaders.append({"points": ends, "weight": 0.35, "dashed": False, "colour": colour})
    return {"texts": texts, "leaders": leaders}


def _window(points: list[complex], drawn: list[lines.Polyline], reach: float) -> Window:
    """Round the head, and as much of the ruler as is within `reach`."""
    bare = Window.around(points, room=1.32)
    labels = [at + bare.side * 0.08 * side for at in points for side in (-1 - 1j, 1 + 1j)]
    skin, ticks = (
        [at for each in drawn if each.kind == kind for at in each.points.tolist()]
        for kind in ("skin", "ruler")
    )
    near = [at for at in ticks if all(abs(z - 0.5) < reach for z in bare.place(at))]
    return Window.around([*labels, *skin, *near], room=1.03)


def _picture(film: Radiograph, tracing: Tracing, window: Window, pose: Pose) -> Array:
    pixels, negative = film.pixels, tracing.negative
    grey = cv2.convertScaleAbs(pixels, alpha=-255 if negative else 255, beta=255 * negative)
    spacing = tracing.pixel_size
    step = window.side / _SIDE_PX
    # Averaging first, as sampling a large image sparsely would alias its grain.
    stored_size = np.array(grey.shape[::-1])
    size = np.clip(np.round(stored_size * spacing / step), 1, stored_size).astype(int)
    small = resized(grey, *size.tolist())
    axes = [pose.undo(z) for z in (step + 0j, step * 1j, window.corner + step * (0.5 + 0.5j))]
    zoom = (size / stored_size)[:, None]
    to_small = np.array([np.real(axes), np.imag(axes)]) / np.array(spacing)[:, None] * zoom
    to_small[:, 2:] += (zoom - 1) / 2
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(small, to_small, (_SIDE_PX, _SIDE_PX), flags=flags)
