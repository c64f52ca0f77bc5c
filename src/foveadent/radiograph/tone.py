"""Stored values to display values in 0..1, without a full-size temporary array."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from foveadent.arrays import Array

Curve = Callable[[Array], Array]

_BLOCK_PIXELS = 1 << 16
_SAMPLE_PIXELS = 1 << 16


def to_display(stored: Array) -> Array:
    """For a file that says nothing about tone: 8 bits stay as they are, more are stretched."""
    if stored.dtype == np.uint8:
        return np.asarray(np.divide(stored, np.float32(255), dtype=np.float32, order="C"))
    return apply_curve(stored, ramp(*used_range(sample_values(stored))))


def apply_curve(stored: Array, curve: Curve) -> Array:
    """Up to 16 bits, the curve is computed once for each possible value."""
    shown = np.empty(stored.shape, np.float32)
    if stored.dtype.kind in "iu" and stored.itemsize <= 2:
        codes = np.arange(256**stored.itemsize, dtype=f"u{stored.itemsize}")
        table = _evaluate(curve, codes.view(stored.dtype))
        for rows in row_blocks(stored):
            table.take(stored[rows].view(codes.dtype), out=shown[rows], mode="clip")
    else:
        for rows in row_blocks(stored):
            shown[rows] = _evaluate(curve, stored[rows])
    return shown


def ramp(black: float, white: float) -> Curve:
    return lambda values: np.clip((values - black) / ((white - black) or 1.0), 0, 1)


def thinned(image: Array) -> Array:
    """An even grid of pixels, enough for statistics."""
    step = math.isqrt(image.shape[0] * image.shape[1] // _SAMPLE_PIXELS) | 1
    return image[::step, ::step]


def sample_values(stored: Array) -> Array:
    """Finite values from all over the image, with its two extremes."""
    values = np.append(thinned(stored), [stored.min(), stored.max()]).astype(np.float64)
    return np.asarray(values[np.isfinite(values)])


def used_range(values: Array) -> tuple[float, float]:
    """The extremes, less hot pixels and burnt-in text that lie far from everything else."""
    if not values.size:
        return 0.0, 1.0
    low, high = np.percentile(values, [1, 99])
    if high > low:
        reach = 2 * (high - low)
        values = values[(values >= low - reach) & (values <= high + reach)]
    return float(values.min()), float(values.max())


def row_blocks(image: Array) -> Iterator[slice]:
    height = max(1, _BLOCK_PIXELS // image.shape[1])
    return (slice(top, top + height) for top in range(0, len(image), height))


def _evaluate(curve: Curve, stored: Array) -> Array:
    with np.errstate(all="ignore"):
        return np.asarray(np.nan_to_num(curve(stored.astype(np.float64))), np.float32)
