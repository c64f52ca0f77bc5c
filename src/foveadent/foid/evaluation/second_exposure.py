"""Simulates a later panoramic of the same person.

It shares no code with the training augmentations. It is still the first film underneath, so
what is measured on it cannot show how well a method does on real second visits.
"""

from enum import StrEnum
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from foveadent.arrays import Array
from foveadent.foid.evaluation.parts import occlusal_curve, one_jaw

_WIDTH, _HEIGHT = 904, 512  # Every length below is in pixels of a film of this size.
_HALF_A_MILLIMETRE = 1.9
_X, _Y = np.meshgrid(np.arange(_WIDTH, dtype=np.float32), np.arange(_HEIGHT, dtype=np.float32))


class Condition(StrEnum):
    """What the second exposure shows of the dentition."""

    WHOLE = "whole"
    HALF_JAW = "half-jaw"
    THIRD_LOST = "third-lost"
    MIRRORED = "mirrored"
    MANDIBLE = "mandible"
    MAXILLA = "maxilla"
    BLURRED = "blurred"  # All of it, by a machine that blurs 0.5 mm more, with a harsher tone


class Exposure(NamedTuple):
    """With the FDI numbers of the teeth that were extracted, and that were filled or crowned."""

    pixels: Array
    labels: Array
    lost: Array
    restored: Array


def second_exposure(
    pixels: Array, labels: Array, rng: Generator, *, condition: Condition = Condition.WHOLE
) -> Exposure:
    """New pixels, in 0..1 and of another size, and the FDI `labels` that go with them."""
    film = cv2.resize(pixels, (_WIDTH, _HEIGHT), interpolation=cv2.INTER_AREA)
    labels = cv2.resize(labels, (_WIDTH, _HEIGHT), interpolation=cv2.INTER_NEAREST)
    field = _new_pose(labels, rng)
    treated = treat(film, labels, rng, lost=1 / 3 if condition is Condition.THIRD_LOST else None)
    film, labels = treated[:2]
    film = _remodel(film, labels, rng)
    film = cv2.remap(film, *field, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    labels = cv2.remap(labels, *field, cv2.INTER_NEAREST)
    if condition is Condition.BLURRED:
        film = blur(film, _HALF_A_MILLIMETRE) + 0.015 * _texture(1.5, rng)
    film = _expose(_cast_ghosts(film, rng), rng)
    if condition is Condition.BLURRED:
        film = film ** np.float32(rng.choice([rng.uniform(0.5, 0.7), rng.uniform(1.4, 2)]))
    size = (np.array([_WIDTH, _HEIGHT]) * rng.uniform(0.7, 1.2)).astype(int).tolist()
    film = cv2.resize(film, size, interpolation=cv2.INTER_LINEAR)
    labels = cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST)
    if condition is Condition.HALF_JAW:
        film, labels = _halve(film, labels, rng)
    if condition in (Condition.MANDIBLE, Condition.MAXILLA):
        film, labels = one_jaw(film, labels, rng, upper=condition is Condition.MAXILLA)
    if condition is Condition.MIRRORED:
        film, labels = film[:, ::-1], labels[:, ::-1]
    film = (film.clip(0, 1) * 255).round().astype(np.float32) / 255
    return treated._replace(pixels=film, labels=labels)


def treat(film: Array, labels: Array, rng: Generator, *, lost: float | None) -> Exposure:
    """Extracts that share of the teeth, or up to a tenth, fills a tenth and crowns a twentieth."""
    teeth = rng.permutation(np.unique(labels[labels > 0]))
    lost = round(len(teeth) * (rng.uniform(0, 0.1) if lost is None else lost))
    labels = labels.copy()
    gone = cv2.dilate(np.isin(labels, teeth[:lost]).astype(np.uint8), np.ones((7, 7), np.uint8))
    bone = (cv2.dilate(labels, np.ones((5, 5), np.uint8)) == 0).astype(np.float32)
    healed = blur(film * bone, 12) / np.maximum(blur(bone, 12), 1e-4)
    labels[np.isin(labels, teeth[:lost])] = 0
    film = _blend(film, healed, (gone > 0) & (labels == 0))
    metal = np.zeros(labels.shape, bool)
    for fdi in teeth[lost:]:
        kind = rng.random()
        if kind < 0.15:
            metal[_restoration(labels, fdi, rng, crown=kind < 0.05)] = True
    film = _blend(film, np.full_like(film, rng.uniform(0.88, 1.0)), metal)
    return Exposure(film, labels, teeth[:lost], np.unique(labels[metal]))


def _restoration(labels: Array, fdi: int, rng: Generator, *, crown: bool) -> tuple[Array, Array]:
    y, x = np.nonzero(labels == fdi)
    depth = (y.max() - y if fdi < 30 else y - y.min()) / (np.ptp(y) + 1)
    inside = depth < 0.35
    if not crown:
        across = (x - rng.choice(x[inside])) / (np.ptp(x) + 1)
        inside = np.hypot(across / rng.uniform(0.25, 0.5), (depth - 0.1) / 0.16) < 1
    return y[inside], x[inside]


def _remodel(film: Array, labels: Array, rng: Generator) -> Array:
    """Replaces the fine texture, most thoroughly in bone, by one that is new."""
    in_tooth = blur(cv2.dilate((labels > 0).astype(np.float32), np.ones((5, 5), np.uint8)), 2)
    smooth = in_tooth * blur(film, rng.uniform(1.4, 2.0)) + (1 - in_tooth) * blur(film, 3)
    return np.asarray(smooth + 0.008 * _texture(1.2, rng) + 0.008 * _texture(3, rng))


def _new_pose(labels: Array, rng: Generator) -> tuple[Array, Array]:
    """Where on the first film each pixel of the second lies."""
    x, y = _X - _WIDTH / 2, _Y - _HEIGHT / 2
    # Another field of view and tilt, a bent occlusal curve, and magnification along the arch.
    zoom, tilt = rng.uniform(0.83, 1.1, 2), np.radians(rng.uniform(-3, 3))
    x, y = zoom[0] * (x + tilt * y), zoom[1] * (y - tilt * x)
    x, y = x + rng.uniform(-50, 50), y + rng.uniform(-40, 40)
    y = y + rng.uniform(-30, 30) * ((x / 350) ** 2 - 0.3)
    x = (
        x
        + rng.uniform(-0.15, 0.15) * 130 * np.tanh(x / 130)
        + rng.uniform(-12, 12) * (x / 350) ** 2
    )
    x, y = x + _WIDTH / 2, y + _HEIGHT / 2
    # The mandible opens, slides and turns by itself, and sits differently in the focal trough.
    lower = 0.5 + 0.5 * np.tanh((y - np.polyval(occlusal_curve(labels), x.clip(150, 750))) / 8)
    across = x - _WIDTH / 2
    x = x + lower * (rng.uniform(-9, 9) + rng.uniform(-0.08, 0.08) * 130 * np.tanh(across / 130))
    y = y - lower * (rng.uniform(-4, 14) + rng.uniform(-0.015, 0.015) * across)
    x, y = x + 1.5 * _texture(30, rng), y + 1.5 * _texture(30, rng)
    return x.astype(np.float32), y.astype(np.float32)


def _cast_ghosts(film: Array, rng: Generator) -> Array:
    """New shadows of the spine, the far side of the mandible, and the air above the tongue."""
    across = _X - _WIDTH / 2
    spine = np.exp(-(((across - rng.uniform(-40, 40)) / rng.uniform(35, 80)) ** 2))
    air = np.exp(-(((_Y - rng.uniform(150, 220) - across**2 / 1500) / rng.uniform(12, 28)) ** 2))
    film = film + rng.uniform(-0.08, 0.2) * spine - rng.uniform(0, 0.14) * air
    for side in (-1, 1):
        edge = rng.uniform(250, 380) + rng.uniform(-0.3, 0) * side * across
        ramus = (1 + np.tanh((edge - _Y) / 8)) * (1 + np.tanh((side * across - 200) / 60)) / 4
        film = film + rng.uniform(-0.05, 0.12) * ramus
    return np.asarray(film + 0.035 * _texture(60, rng), np.float32)


def _expose(film: Array, rng: Generator) -> Array:
    """Another detector's noise, sharpening and tone curve."""
    film = film + rng.uniform(0.005, 0.025) * _texture(0.6, rng)
    film = film + rng.uniform(0, 1.2) * (film - blur(film, rng.uniform(2, 6)))
    steps = np.cumsum([0, *rng.uniform(0.5, 1.5, 4)])
    tones = np.interp(film, np.linspace(-0.05, 1.05, 5), steps / steps[-1])
    return np.asarray(tones, np.float32)


def _halve(film: Array, labels: Array, rng: Generator) -> tuple[Array, Array]:
    """Keeps one side of the midline. The other is cut off, or blank."""
    incisors = np.nonzero(labels % 10 == 1)[1]
    middle = int(incisors.mean()) if len(incisors) else film.shape[1] // 2
    kept = (np.arange(film.shape[1]) < middle) == (rng.random() < 0.5)
    if rng.random() < 0.5:
        return film * kept, labels * kept
    return np.ascontiguousarray(film[:, kept]), np.ascontiguousarray(labels[:, kept])


def _texture(grain: float, rng: Generator) -> Array:
    """Noise of unit deviation, with features about `grain` pixels in radius."""
    shrink = max(int(grain / 2), 1)
    white = rng.standard_normal((_HEIGHT // shrink, _WIDTH // shrink), dtype=np.float32)
    noise = cv2.resize(blur(white, grain / shrink), (_WIDTH, _HEIGHT))
    return np.asarray(noise / noise.std())


def _blend(film: Array, other: Array, where: Array) -> Array:
    return np.asarray(film + blur(where.astype(np.float32), 1.2) * (other - film))


def blur(image: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(image, (0, 0), sigma)
