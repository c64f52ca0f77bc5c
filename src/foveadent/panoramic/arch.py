"""The arch's own plane, in which every mouth has about the same size, shape and place.

Its units are about millimetres, its origin lies between the arches, and x grows towards the
patient's left. A *frame* is the affine map (2, 3) from this plane to an image's pixels.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from foveadent.arrays import Array
from foveadent.panoramic.notation import FDI_NUMBERS, KINDS, LABELS, PONTIC, kind_of, place_of

# Mean centroids of the upper and lower left teeth in UFBA-425's complete training dentitions.
_LEFT_X = [
    [4.1, 11.1, 18.5, 25.3, 32.4, 41.1, 50.9, 57.5],
    [2.6, 8, 15.2, 22.1, 30.3, 40.4, 52.8, 64],
]
_LEFT_Y = [
    [-7.7, -8.4, -12.4, -9.6, -10.8, -10.2, -13.6, -22],
    [13.5, 13.9, 16.6, 14.3, 13.4, 11.1, 7.6, 4.3],
]
_LEFT = np.stack([_LEFT_X, _LEFT_Y], axis=-1)
MEAN_CENTROIDS = np.hstack([_LEFT[:, ::-1] * [-1, 1], _LEFT]).reshape(32, 2)  # As FDI_NUMBERS
CORNERS = np.array([[-45.0, -15.0], [45.0, -15.0], [-45.0, 15.0], [45.0, 15.0]])
QUARTER_TURN = np.array([[0, 1], [-1, 0]])  # What `np.rot90` does to a direction (x, y)

UNNUMBERED = 255  # In a label map: a tooth whose number is not known

# Lookup tables over a label map's values: the index of its place in FDI_NUMBERS, that of its kind
# in KINDS, and its mirror image.
SLOT, KIND = np.full((2, 256), -1)
SLOT[list(LABELS)] = [FDI_NUMBERS.index(place_of(label)) for label in LABELS]
KIND[list(LABELS)] = [KINDS.index(kind_of(label)) for label in LABELS]
OTHER_SIDE = np.arange(256, dtype=np.uint8)
OTHER_SIDE[list(LABELS)] = [label + (10 if label // 10 % 2 else -10) for label in LABELS]


class ArchWindow(NamedTuple):
    """A raster over the arch's plane."""

    width: int
    height: int
    step: float
    centre_y: float = 0.0

    @property
    def to_plane(self) -> Array:
        left, top = -self.step * (np.array([self.width, self.height]) - 1) / 2
        return np.array([[self.step, 0, left], [0, self.step, top + self.centre_y]])

    def grid(self) -> Array:
        """The position of every pixel in the plane, (height, width, 2)."""
        return apply(self.to_plane, pixel_grid(self.width, self.height))

    def resized(self, width: int) -> "ArchWindow":
        """The same part of the plane, in finer or coarser pixels."""
        zoom = width / self.width
        return ArchWindow(width, round(self.height * zoom), self.step / zoom, self.centre_y)


ARCH_WINDOW = ArchWindow(416, 208, 0.4)  # The part of the plane in which teeth are sought


class Orientation(NamedTuple):
    """What makes an image upright, with the patient's right on the left: first `turns` quarter
    turns anticlockwise, and then perhaps a flip from left to right.
    """

    turns: int
    mirrored: bool

    def displayed(self, pixels: Array) -> Array:
        turned = np.rot90(pixels, self.turns)
        return np.ascontiguousarray(turned[:, ::-1] if self.mirrored else turned)

    def to_stored(self, shape: tuple[int, ...]) -> Array:
        """The affine map from displayed pixels to those of a stored image of `shape`."""
        axes = np.linalg.matrix_power(QUARTER_TURN.T, self.turns) * [-1 if self.mirrored else 1, 1]
        centre = (np.array(shape[::-1]) - 1) / 2
        return np.column_stack([axes, centre - axes @ np.abs(axes.T @ centre)])


def pixel_grid(width: int, height: int) -> Array:
    return np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)


def apply(affine: Array, points: Array) -> Array:
    """Maps points (..., 2), and keeps their type."""
    flat = points.reshape(-1, 1, 2)
    return np.asarray(cv2.transform(flat, affine)).reshape(points.shape)


def inverse(affine: Array) -> Array:
    return np.asarray(cv2.invertAffineTransform(affine))


def compose(outer: Array, inner: Array) -> Array:
    return np.asarray(outer @ np.vstack([inner, [0, 0, 1]]))


def resizing(shape: tuple[int, ...], new_shape: tuple[int, ...]) -> Array:
    """The map from the pixels of an image to those of its resized copy."""
    x, y = new_shape[1] / shape[1], new_shape[0] / shape[0]
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2]])


def fit_affine(source: Array, target: Array, weights: Array | None = None) -> Array:
    """The least-squares map from `source` to `target` (n, 2). Rows with NaN are left out."""
    known = np.isfinite(source + target).all(axis=1)
    root = np.sqrt(np.ones(len(source)) if weights is None else weights)[known, None]
    design = np.column_stack([source[known], np.ones(known.sum())])
    return np.asarray(np.linalg.lstsq(design * root, target[known] * root, rcond=None)[0].T)


def fit_frame(centroids: Array, guess: Array) -> Array:
    """The frame of teeth at `centroids` (32, 2). Where few are left, it stays near `guess`."""
    # Third molars lie anywhere, so they count for little.
    weights = np.array([0.2 if fdi % 10 == 8 else 1.0 for fdi in FDI_NUMBERS] + [0.5] * 4)
    target = np.vstack([centroids, apply(guess, CORNERS)])
    return fit_affine(np.vstack([MEAN_CENTROIDS, CORNERS]), target, weights)


def usual_frame(shape: tuple[int, ...]) -> Array:
    """Where the arch lies in a typical panoramic of this shape."""
    height, width = shape
    return np.array([[width / 200, 0, (width - 1) / 2], [0, height / 113, 0.53 * height]])


def permanent_only(labels: Array) -> Array:
    """A uint8 label map without its milk teeth, implants and pontics."""
    return np.asarray(cv2.LUT(labels, np.where(KIND > 0, 0, np.arange(256)).astype(np.uint8)))


def centroids(labels: Array, of: Sequence[int] = FDI_NUMBERS) -> Array:
    """The (x, y) of each of these values in a label map. NaN for one that is absent."""
    rows, columns = np.divmod(np.flatnonzero(labels != 0), labels.shape[1])
    values = labels[rows, columns]
    area, x, y = (np.bincount(values, weights, 256) for weights in (None, columns, rows))
    return np.asarray((np.stack([x, y]) / np.where(area, area, np.nan)).T[list(of)])


def place_centroids(labels: Array) -> Array:
    """As `centroids`, but a milk tooth or an implant counts with the tooth of its place."""
    places = np.where(KINDS.index(PONTIC) == KIND, 0, np.append(FDI_NUMBERS, 0)[SLOT])
    return centroids(cv2.LUT(labels, places.astype(np.uint8)))


def sample(pixels: Array, positions: Array) -> Array:
    """The image at a grid of `positions` (rows, columns, 2), without aliasing. NaN outside it."""
    row, column = np.array(positions.shape[:2]) // 2
    neighbours = positions[[row - 1, row], [column, column - 1]]
    stride = np.linalg.norm(neighbours - positions[row, column], axis=0)
    size = np.ceil(np.array(pixels.shape[::-1]) / np.maximum(stride / 1.25, 1)).astype(int)
    small = cv2.resize(pixels, size.tolist(), interpolation=cv2.INTER_AREA).astype(np.float32)
    moved = apply(resizing(pixels.shape, small.shape), positions.astype(np.float32))
    result = cv2.remap(small, moved, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
    return np.where(in_frame(positions, pixels.shape), result, np.float32(np.nan))


def sample_labels(labels: Array, positions: Array) -> Array:
    return np.asarray(cv2.remap(labels, positions.astype(np.float32), None, cv2.INTER_NEAREST))  # type: ignore[call-overload]


def in_frame(points: Array, shape: tuple[int, ...]) -> Array:
    x, y = points[..., 0], points[..., 1]
    return np.asarray((x >= -0.5) & (x <= shape[1] - 0.5) & (y >= -0.5) & (y <= shape[0] - 0.5))
