"""A tracing drawn on its radiograph, in the frame of the file as stored."""

from collections.abc import Iterable
from itertools import pairwise

import cv2
import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from foveadent.arrays import Array
from foveadent.ceph.scheme import standard_names
from foveadent.ceph.skull import Pose, find_pose, true_points
from foveadent.ceph.tracing import Tracing
from foveadent.export import tracing_lines as lines
from foveadent.export.typesetting import font_file
from foveadent.radiograph import Radiograph

MAX_SIDE = 4096

_FRACTION_BITS = 4
_GLIMPSE_COLOUR, _PATH_COLOUR = "#8f7bff", "#00f0d0"


def overlay_png(radiograph: Radiograph, tracing: Tracing, *, glimpses: bool = False) -> bytes:
    """Pixel for pixel over the radiograph, unless that is longer than `MAX_SIDE`."""
    picture = cv2.cvtColor(overlay(radiograph, tracing, glimpses=glimpses), cv2.COLOR_RGB2BGR)
    return cv2.imencode(".png", picture)[1].tobytes()


def overlay(radiograph: Radiograph, tracing: Tracing, *, glimpses: bool = False) -> Array:
    """The picture as (rows, columns, RGB) bytes."""
    canvas = _Canvas(radiograph.pixels, _pen_width(radiograph, tracing))
    names = standard_names(tracing.landmarks)
    points = {name: complex(point.x, point.y) for name, point in tracing.landmarks.items()}
    if glimpses:
        _draw_glimpses(canvas, tracing)
    for kind, start, end in lines.strokes({names[name]: at for name, at in points.items()}):
        canvas.line([start, end], lines.COLOURS[kind])
    for name, point in tracing.landmarks.items():
        colour = lines.PERSON_COLOUR if point.radius_px is None else lines.MODEL_COLOUR
        canvas.ring(points[name], point.radius_px or 0, colour)
        canvas.dot(points[name], colour)
    stored = true_points(tracing)
    pose = find_pose(stored) or Pose()
    upright = {name: pose.apply(point) for name, point in stored.items()}
    sides = {name: pose.undo(lines.label_side(names[name], upright)) for name in points}
    return canvas.labelled((name, at, sides[name]) for name, at in points.items())


class _Canvas:
    """Takes positions as x + iy in the radiograph's pixels."""

    def __init__(self, pixels: Array, pen: float) -> None:
        self.zoom = min(1.0, MAX_SIDE / max(pixels.shape))
        if self.zoom < 1:
            size = [max(1, round(side * self.zoom)) for side in pixels.shape[::-1]]
            pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
        self.rgb = cv2.cvtColor(cv2.convertScaleAbs(pixels, alpha=255), cv2.COLOR_GRAY2RGB)
        self.pen = max(1.0, pen * self.zoom)

    def line(self, points: Iterable[complex], colour: str, *, weight: float = 1) -> None:
        width, rgb = max(1, round(self.pen * weight)), ImageColor.getrgb(colour)
        for start, end in pairwise(map(self._fixed, points)):
            cv2.line(self.rgb, start, end, rgb, width, cv2.LINE_AA, _FRACTION_BITS)

    def ring(self, centre: complex, radius: float, colour: str) -> None:
        self.line(centre + radius * np.exp(1j * np.linspace(0, 2 * np.pi, 33)), colour, weight=0.5)

    def dot(self, centre: complex, colour: str) -> None:
        self.line([centre, centre], colour, weight=3.5)

    def labelled(self, labels: Iterable[tuple[str, complex, complex]]) -> Array:
        picture = Image.fromarray(self.rgb)
        size = max(10, round(self.pen * 12))
        draw, font = ImageDraw.Draw(picture), ImageFont.truetype(font_file(), size)
        for name, point, side in labels:
            text = " ".join(name.split())[:40]
            reach = complex(side.real * font.getlength(text) / 2, side.imag * size / 2)
            at = self._shrunk(point) + side * size * 0.55 + reach
            outline = {"stroke_width": max(1, size // 12), "stroke_fill": "black"}
            draw.text((at.real, at.imag), text, "white", font, anchor="mm", **outline)
        return np.asarray(picture)

    def _shrunk(self, point: complex) -> complex:
        """Held near the canvas, since a user's point may lie anywhere."""
        at = (point + 0.5 + 0.5j) * self.zoom - (0.5 + 0.5j)
        return complex(*np.clip([at.real, at.imag], -4 * MAX_SIDE, 4 * MAX_SIDE))

    def _fixed(self, point: complex) -> tuple[int, int]:
        at = self._shrunk(point) * 2**_FRACTION_BITS
        return round(at.real), round(at.imag)


def _pen_width(radiograph: Radiograph, tracing: Tracing) -> float:
    """In step with the head, which may fill the frame or a corner of it."""
    frame = max(radiograph.pixels.shape)
    first, last = lines.bounds([complex(p.x, p.y) for p in tracing.landmarks.values()] or [0j])
    return float(np.clip(abs(last - first), frame / 4, frame)) / 560


def _draw_glimpses(canvas: _Canvas, tracing: Tracing) -> None:
    """Each landmark's path and last, finest square; and for the first, the whole pyramid."""
    for index, (name, corners) in enumerate(tracing.glimpses.items()):
        squares = np.asarray(corners) @ np.array([1, 1j])
        if not squares.size or not np.isfinite(squares).all():
            continue
        last = sorted(squares[-1], key=lambda square: abs(square[0] - square[2]))
        for square in last if index == 0 else last[:1]:
            canvas.line([*square, square[0]], _GLIMPSE_COLOUR, weight=0.5)
        path = list(squares[:, 0].mean(axis=1))
        canvas.dot(path[0], _PATH_COLOUR)
        if point := tracing.landmarks.get(name):
            path.append(complex(point.x, point.y))
        canvas.line(path, _PATH_COLOUR)
