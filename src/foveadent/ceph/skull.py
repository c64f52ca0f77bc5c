"""Which way a head lies and how large it is, told from its landmarks alone."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import cv2
import numpy as np

from foveadent.arrays import Array
from foveadent.ceph.geometry import Point
from foveadent.ceph.scheme import standard_names
from foveadent.ceph.tracing import Tracing, once_a_tracing
from foveadent.imaging.similarity import Similarity, fit_similarity
from foveadent.labels.average_head import AVERAGE_HEAD

# Points that stray less than this from one line could belong to a face pointing either way.
_LEAST_BREADTH_MM = 5.0
_MOST_MISFIT = 0.5  # Of the points' spread. Real heads stay under a fifth.
_FARTHEST_PX = 1e7


@dataclass(frozen=True)
class Pose:
    """What sets a head upright and facing right: a mirroring of x, then clockwise quarter turns."""

    mirrored: bool = False
    quarter_turns: int = 0

    def apply(self, point: Point) -> Point:
        return (-point.conjugate() if self.mirrored else point) * 1j**self.quarter_turns

    def undo(self, point: Point) -> Point:
        return Pose(self.mirrored).apply(point / 1j**self.quarter_turns)


@dataclass(frozen=True)
class HeadFrame:
    """Lays a head on the average one. It takes x + iy, or arrays of them, either way."""

    spacing: tuple[float, float]
    mirrored: bool
    factor: complex
    shift: complex

    @property
    def pixel_mm(self) -> float:
        """A pixel's size, if this head were as large as the average."""
        return abs(self.factor) * float(np.sqrt(self.spacing[0] * self.spacing[1]))

    @property
    def finest_mm(self) -> float:
        """The same of a pixel's shorter side, in which radii are counted."""
        return abs(self.factor) * min(self.spacing)

    def to_head(self, pixels: Point) -> Point:
        across, down = self._steps
        return (pixels.real * across + 1j * pixels.imag * down) * self.factor + self.shift

    def to_pixels(self, head: Point) -> Point:
        (across, down), at = self._steps, (head - self.shift) / self.factor
        return at.real / across + 1j * at.imag / down

    def landmarks(self, tracing: Tracing) -> dict[str, complex]:
        """By standard name, in the average head's millimetres."""
        names = standard_names(tracing.landmarks)
        return {
            names[name]: self.to_head(complex(point.x, point.y))
            for name, point in tracing.landmarks.items()
            if abs(point.x) + abs(point.y) < _FARTHEST_PX
        }

    @property
    def _steps(self) -> tuple[float, float]:
        return -self.spacing[0] if self.mirrored else self.spacing[0], self.spacing[1]


@once_a_tracing
def head_frame(tracing: Tracing) -> HeadFrame | None:
    """None where the points are too few to tell, or are not laid out like a head's."""
    found, average = _pair_with_average(true_points(tracing))
    if len(found) < 3 or _breadth(average) < _LEAST_BREADTH_MM:
        return None
    mirrored, fit = _best_fit(found, average)
    if not _spread(fit.apply(found) - average) < _spread(average) * _MOST_MISFIT:
        return None
    factor = complex(*fit.axes[:, 1]) / 1j
    return HeadFrame(tracing.pixel_size, mirrored, factor, complex(*fit.shift))


def true_points(tracing: Tracing) -> dict[str, complex]:
    """By standard name, as x + iy in millimetres, or without a scale in a pixel's widths."""
    across, down = tracing.pixel_size
    names = standard_names(tracing.landmarks)
    return {
        names[name]: complex(point.x * across, point.y * down)
        for name, point in tracing.landmarks.items()
    }


def upright(tracing: Tracing, curves: Iterable[Array]) -> list[Array]:
    """Takes curves in stored pixels to where `Pose.apply` takes the `true_points`."""
    across, down = tracing.pixel_size
    pose = find_pose(true_points(tracing)) or Pose()
    return [pose.apply(curve.real * across + 1j * curve.imag * down) for curve in curves]


def in_square_pixels(tracing: Tracing, pixels: Array) -> tuple[Tracing, Array, Array]:
    """The points without a scale and the picture, enlarged by a zoom (x, y) that is given too."""
    tracing = replace(tracing, scale=None)
    zoom = np.divide(tracing.pixel_size, min(tracing.pixel_size))
    if tracing.aspect == 1:
        return tracing, pixels, zoom
    landmarks = {
        name: replace(at, x=(at.x + 0.5) * zoom[0] - 0.5, y=(at.y + 0.5) * zoom[1] - 0.5)
        for name, at in tracing.landmarks.items()
    }
    enlarged = cv2.resize(pixels, None, fx=zoom[0], fy=zoom[1], interpolation=cv2.INTER_CUBIC)
    return replace(tracing, landmarks=landmarks, aspect=1.0), enlarged, zoom


def true_radii(tracing: Tracing) -> dict[str, float]:
    """Like `true_points`, for those that have a radius. Of unequal pixels it counts the finer."""
    pixel = min(tracing.pixel_size)
    names = standard_names(tracing.landmarks)
    return {
        names[name]: point.radius_px * pixel
        for name, point in tracing.landmarks.items()
        if point.radius_px is not None
    }


def find_pose(points: Mapping[str, complex]) -> Pose | None:
    """None where the known points are too few, or too near to one line, to tell."""
    found, average = _pair_with_average(points)
    if len(found) < 3 or _breadth(average) < _LEAST_BREADTH_MM:
        return None
    mirrored, fit = _best_fit(found, average)
    degrees = np.degrees(np.arctan2(-fit.axes[0, 1], fit.axes[1, 1]))
    return Pose(mirrored, round(degrees / 90) % 4)


def relative_size(points: Mapping[str, complex]) -> float | None:
    """1 for a head as large as the average, or None where the known points do not span it."""
    found, average = _pair_with_average(points)
    if len(found) < 2 or _spread(average) < 20:
        return None
    return _spread(found) / _spread(average)


def _pair_with_average(points: Mapping[str, complex]) -> tuple[Array, Array]:
    known = [name for name in AVERAGE_HEAD if name in points and np.isfinite(points[name])]
    found, average = (
        np.array([(head[name].real, head[name].imag) for name in known]).reshape(-1, 2)
        for head in (points, AVERAGE_HEAD)
    )
    return found, average


def _best_fit(found: Array, average: Array) -> tuple[bool, Similarity]:
    fits = [(flip, fit_similarity(found, average, mirrored=flip)) for flip in (False, True)]
    return min(fits, key=lambda fit: float(np.linalg.norm(fit[1].apply(found) - average)))


def _breadth(points: Array) -> float:
    return float(np.linalg.svd(points - points.mean(axis=0))[1][1] / np.sqrt(len(points)))


def _spread(points: Array) -> float:
    return float(np.sqrt(points.var(axis=0).sum()))
