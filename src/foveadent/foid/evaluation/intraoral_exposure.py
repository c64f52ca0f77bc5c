"""Simulates periapicals and bitewings of a person, from the scan of their panoramic.

It shares no code with the training augmentations. A real intraoral film is another projection of
the teeth in three dimensions, so these are easier than it, and can set no threshold.
"""

from collections.abc import Collection
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from foveadent.arrays import Array
from foveadent.foid.evaluation.second_exposure import blur, treat
from foveadent.foid.scan import Scan
from foveadent.panoramic.notation import LOWER_ARCH, UPPER_ARCH

# Lengths are in pixels of a scan, which are about a quarter of a millimetre.
_FINER = 3
_FEWEST_TEETH = 3


class IntraoralExposure(NamedTuple):
    """`teeth` are those that it was taken for."""

    pixels: Array
    teeth: frozenset[int]


def window(scan: Scan, teeth: tuple[int, ...]) -> Array:
    """Those teeth as the panoramic shows them."""
    left, top, right, bottom = _about(scan.labels, teeth, (6, 16)).round().astype(int).clip(0)
    return np.asarray(scan.pixels[top:bottom, left:right] / np.float32(255))


def periapical(scan: Scan, among: Collection[int], rng: Generator) -> IntraoralExposure | None:
    """A later one, of three neighbours `among` those teeth. The other jaw is out of the way."""
    there = set(np.unique(scan.labels).tolist()).intersection(among)
    every = (arch[n : n + 3] for arch in (UPPER_ARCH, LOWER_ARCH) for n in range(14))
    if not (runs := list(filter(there.issuperset, every))):
        return None
    teeth = runs[rng.integers(len(runs))]
    is_opposite = np.isin(scan.labels, LOWER_ARCH if teeth[0] in UPPER_ARCH else UPPER_ARCH)
    film = treat(scan.pixels / np.float32(255), scan.labels, rng, lost=0).pixels
    film = _from_another_angle(film, scan.labels, is_opposite, rng)
    box = _about(scan.labels, teeth, rng.uniform((2, 12), (10, 26)))
    return IntraoralExposure(_exposed(film, box, rng.uniform(0.75, 1.15), rng), frozenset(teeth))


def bitewing(scan: Scan, rng: Generator, *, left: bool) -> IntraoralExposure | None:
    """One of the same day: the crowns from the first premolars to the second molars, if three of
    those are there.
    """
    places = [10 * jaw + n for jaw in ((2, 3) if left else (1, 4)) for n in range(4, 8)]
    teeth = tuple(fdi for fdi in places if (scan.labels == fdi).any())
    if len(teeth) < _FEWEST_TEETH:
        return None
    rows = [np.flatnonzero((scan.labels == fdi).any(1)) for fdi in teeth]
    edges = [each[-1 if fdi < 30 else 0] for fdi, each in zip(teeth, rows, strict=True)]
    centre = np.array([_about(scan.labels, teeth, (0, 0))[::2].mean(), np.median(edges)])
    centre, reach = centre + rng.normal(0, (8, 3)), rng.uniform((80, 56), (95, 68))
    film = _from_another_angle(scan.pixels / np.float32(255), scan.labels, scan.labels > 99, rng)
    box = np.concatenate([centre - reach, centre + reach])
    return IntraoralExposure(_exposed(film, box, rng.uniform(0.9, 1.1), rng), frozenset(places))


def _about(labels: Array, teeth: tuple[int, ...], margin: Array | tuple[int, int]) -> Array:
    """Left, top, right and bottom."""
    x, y, width, height = cv2.boundingRect(np.isin(labels, teeth).astype(np.uint8))
    return np.add([x, y, x + width, y + height], np.outer([-1, 1], margin).ravel())


def _from_another_angle(film: Array, labels: Array, left_out: Array, rng: Generator) -> Array:
    """Each tooth is lifted off the bone and laid back elsewhere, so that some now overlap. Nothing
    finer than half a millimetre is kept, and nothing of the shadows in the bone.
    """
    is_bone = ((cv2.dilate(labels, np.ones((5, 5), np.uint8)) == 0) & (film > 0)).astype(np.float32)
    near, far = (blur(film * is_bone, sigma) / (blur(is_bone, sigma) + 1e-4) for sigma in (4, 14))
    sure = np.minimum(3 * blur(is_bone, 4), 1)
    bone, film = far + 0.5 * sure * (near - far), blur(film, rng.uniform(1.3, 2.0))
    layers, slide = np.zeros((2, *film.shape), np.float32), rng.normal(0, (4, 3))
    for fdi in np.unique(labels[(labels > 0) & ~left_out]).tolist():
        x, y, width, height = cv2.boundingRect((labels == fdi).astype(np.uint8))
        part = np.s_[max(y - 24, 0) : y + height + 24, max(x - 24, 0) : x + width + 24]
        own = blur(cv2.dilate((labels[part] == fdi).astype(np.float32), np.ones((3, 3))), 1.5)
        size = own.shape[::-1]
        move: Array = cv2.getRotationMatrix2D(np.divide(size, 2).tolist(), rng.normal(0, 1.5), 1)
        move[:, 2] += rng.normal(0, (1.6, 1)) + slide * (fdi > 30)
        moved = cv2.warpAffine(np.dstack([film[part] * own, own]), move, size)
        layers[(slice(2), *part)] += moved.transpose(2, 0, 1)
    total, cover = layers
    # Two teeth absorb more than one, but far from twice as much.
    result = (total + bone * (1 - cover).clip(0)) / cover.clip(1) + 0.08 * (cover - 1.4).clip(0)
    if left_out.any():
        away, kept = (
            cv2.distanceTransform((~e).astype(np.uint8), cv2.DIST_L2, 3)
            for e in (left_out, (labels > 0) & ~left_out)
        )
        result += blur((away < kept).astype(np.float32), 4) * (rng.uniform(0.03, 0.15) - result)
    return np.asarray(result, np.float32)


def _exposed(film: Array, box: Array, foreshortening: float, rng: Generator) -> Array:
    """In perspective and askew, with a finer texture, another tone and round corners."""
    half, centre = (box[2:] - box[:2]) / 2, (box[2:] + box[:2]) / 2
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    turn, shear = np.radians(rng.uniform(-6, 6)), rng.uniform(-0.15, 0.15)
    seen = corners * half * (1 + rng.uniform(-0.05, 0.05) * corners[:, ::-1])
    seen = centre + seen @ np.array([[1, turn], [shear - turn, 1]])
    size = (2 * _FINER * half * (rng.uniform(0.92, 1.08), foreshortening)).astype(int)
    matrix = cv2.getPerspectiveTransform(
        seen.astype(np.float32), ((corners + 1) / 2 * size).astype(np.float32)
    )
    film = cv2.warpPerspective(
        film, matrix, size.tolist(), None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT
    )
    for grain, strength in ((0.8, 0.012), (2.2, 0.014), (25, 0.015)):
        noise = blur(rng.standard_normal(film.shape, dtype=np.float32), grain)
        film = film + strength * rng.uniform(0.5, 1.5) * noise / noise.std()
    film = film + rng.uniform(0, 0.8) * (film - blur(film, 8))
    tones = np.cumsum([0, *rng.uniform(0.5, 1.5, 4)])
    dark, bright = np.percentile(film, (0.2, 99.9))
    film = np.interp(film, np.linspace(dark, bright, 5), tones / tones[-1])
    radius = int(size.min() * rng.uniform(0, 0.12)) * 2 + 1
    round_ = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (radius, radius))
    inside = cv2.morphologyEx(
        np.ones(film.shape, np.uint8), cv2.MORPH_OPEN, round_, borderValue=(0,)
    )
    return np.asarray((255 * film * inside).round() / 255, np.float32)
