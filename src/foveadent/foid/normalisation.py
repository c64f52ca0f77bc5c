"""Takes a panoramic of any size and aspect to the common frame, by its dental arch."""

import cv2
import numpy as np

from foveadent.arrays import Array
from foveadent.errors import InputError
from foveadent.foid.scan import BITE, HEIGHT, IS_UPPER, TEETH, WIDTH, Scan
from foveadent.panoramic import arch
from foveadent.panoramic.arch import Orientation
from foveadent.panoramic.dentition import JAW_LANDMARKS, Dentition
from foveadent.panoramic.notation import FDI_NUMBERS, MILK, PONTIC, UPPER_ARCH, kind_of, place_of

# Medians over UFBA-425's training images, from the central incisor to the third molar: the
# centroid's distance from the midline, its height below the bite, and the mask's deviation in y.
_UPPER = [(19, 51, 85, 118, 149, 190, 236, 267), (-44, -46, -60, -51, -54, -53, -66, -99)]
_LOWER = [(12, 37, 70, 104, 143, 190, 244, 294), (58, 58, 66, 60, 58, 50, 31, 17)]
_LENGTHS = [(31, 29, 32, 28, 27, 25, 24, 17), (22, 24, 28, 27, 28, 27, 24, 17)]
_JAW = [(360, -235), (370, 90), (150, -160)]  # Roughly: a condyle, an angle and a sinus


def _whole_arch(left: Array) -> Array:
    return np.concatenate([left[::-1] * (-1, 1), left])


MEAN_POINTS = BITE + np.concatenate(
    [
        _whole_arch(np.transpose(_UPPER)),
        _whole_arch(np.transpose(_LOWER)),
        [(side * x, y) for x, y in _JAW for side in (-1, 1)],
    ]
)
_MEAN_LENGTHS = np.concatenate([[*jaw[::-1], *jaw] for jaw in _LENGTHS])
_FILM = np.array([906, 512])  # What a whole film usually spans in the common frame
_CROWN_TO_CENTROID = 28
_FILM_VOTES = 1.0  # How many teeth the film's own size counts for, when the scale is estimated


def normalise(pixels: Array, dentition: Dentition) -> Scan:
    """Raises `InputError` if the dentition has no key point at all."""
    orientation = Orientation(dentition.turns, dentition.mirrored)
    points = arch.apply(arch.inverse(orientation.to_stored(pixels.shape)), key_points(dentition))
    pixels = orientation.displayed(1 - pixels if dentition.negative else pixels)
    labels, prostheses = by_place(orientation.displayed(dentition.all_labels))
    scale, shift = _placement(orientation.displayed(dentition.labels), points[:TEETH])
    placed = _place_pixels(pixels, scale, shift)
    points = points * scale + shift
    labels = _place(labels, scale, shift, cv2.INTER_NEAREST)
    for label in prostheses:
        place = place_of(label)
        points[FDI_NUMBERS.index(place)] = arch.centroids(labels, [place])[0] + _to_root(label)
    points[~in_view(placed, points)] = np.nan
    if np.isnan(points).all():
        cause = "No tooth or jaw landmark was found. Give a panoramic radiograph."
        raise InputError(cause, code="no-key-points")
    shown = (n for n in prostheses if np.isfinite(points[FDI_NUMBERS.index(place_of(n)), 0]))
    unseen = dentition.out_of_view | dentition.not_formed
    return Scan(placed, labels, points, unseen, frozenset(shown))


def by_place(labels: Array) -> tuple[Array, frozenset[int]]:
    """A label map as a scan holds it, and its prostheses. A tooth keeps its place from them."""
    table, prostheses = np.zeros(256, np.uint8), set()
    for label in np.flatnonzero(np.bincount(labels.ravel())[1:]) + 1:
        if kind_of(label) != MILK and (place := place_of(label)) not in table:
            table[label] = place
            prostheses |= {int(label)} - {place}
    return np.asarray(cv2.LUT(labels, table)), frozenset(prostheses)


def _to_root(label: int) -> tuple[int, int]:
    """A pontic's key point is where its tooth's was, so that the two can be compared."""
    way = -1 if place_of(label) in UPPER_ARCH else 1
    return 0, way * _CROWN_TO_CENTROID * (kind_of(label) == PONTIC)


def in_view(pixels: Array, points: Array) -> Array:
    """Whether a scan's `pixels` show anything at each of `points` (n, 2)."""
    x, y = np.nan_to_num(points, nan=-1).round().astype(int).T
    inside = (x >= 0) & (x < WIDTH) & (y >= 0) & (y < HEIGHT)
    return np.asarray(inside & (pixels[y.clip(0, HEIGHT - 1), x.clip(0, WIDTH - 1)] > 0))


def bite_height(scan: Scan, x: Array) -> Array:
    """The y of the line between the jaws, at each `x`."""
    upper, lower = MEAN_POINTS[:TEETH][IS_UPPER], MEAN_POINTS[:TEETH][~IS_UPPER]
    usual = (np.interp(x, *upper.T) + np.interp(x, *lower.T)) / 2
    teeth = np.flatnonzero(scan.present[:TEETH])
    nearness = np.exp(-(((x[..., None] - scan.points[teeth, 0]) / 90) ** 2))
    offsets = scan.points[teeth, 1] - MEAN_POINTS[teeth, 1]
    return np.asarray(usual + nearness @ offsets / (nearness.sum(-1) + 0.1))


def key_points(dentition: Dentition) -> Array:
    found = {tooth.fdi: (tooth.x, tooth.y) for tooth in dentition.teeth}
    absent = (np.nan, np.nan)
    teeth = [found.get(fdi, absent) for fdi in FDI_NUMBERS]
    return np.array(teeth + [dentition.landmarks.get(name, absent) for name in JAW_LANDMARKS])


def _placement(labels: Array, teeth: Array) -> tuple[Array, Array]:
    """Medians throughout, so that a few wrong numbers move nothing."""
    size = np.array(labels.shape[::-1])
    found = np.flatnonzero(np.isfinite(teeth[:, 0]))
    if not len(found):
        return _FILM / size, BITE - _FILM / 2
    usual_gaps, gaps = (np.subtract.outer(x, x) for x in (MEAN_POINTS[found, 0], teeth[found, 0]))
    apart = (usual_gaps > 120) & (gaps > 0)
    # Heights come from the teeth's lengths, since the gap between the jaws changes with the bite.
    lengths = _lengths(labels)[found]
    ratios = usual_gaps[apart] / gaps[apart], (_MEAN_LENGTHS[found] / lengths)[lengths > 0]
    scale = np.array([_vote(*axis) for axis in zip(ratios, _FILM / size, strict=True)])
    return scale, np.median(MEAN_POINTS[found] - teeth[found] * scale, axis=0)


def _vote(ratios: Array, by_film: float) -> float:
    if not len(ratios):
        return by_film
    trust = len(ratios) / (len(ratios) + _FILM_VOTES)
    return float(np.clip(np.median(ratios) / by_film, 0.25, 3) ** trust * by_film)


def _lengths(labels: Array) -> Array:
    """Each tooth's standard deviation in y, or 0."""
    stride = max(len(labels) // 512, 1)
    sparse = labels[::stride, ::stride]
    rows = np.flatnonzero(sparse > 0) // sparse.shape[1] * float(stride)
    numbers = sparse[sparse > 0]
    count, total, squares = (np.bincount(numbers, rows**power, 256) for power in range(3))
    count = np.maximum(count, 1)
    return np.sqrt(np.maximum(squares / count - (total / count) ** 2, 0))[list(FDI_NUMBERS)]


def _place_pixels(pixels: Array, scale: Array, shift: Array) -> Array:
    size = np.array(pixels.shape[::-1])
    reduced = np.maximum(np.round(size * np.minimum(scale, 1)), 1).astype(int)
    small = cv2.resize(np.ascontiguousarray(pixels), reduced.tolist(), interpolation=cv2.INTER_AREA)
    step = size / reduced
    placement = scale * step, shift + scale * (step - 1) / 2
    placed = _place(small + 1, *placement, cv2.INTER_CUBIC) - 1
    shown = _place(_exposed(small), *placement, cv2.INTER_NEAREST)
    shown = cv2.erode(shown, np.ones((7, 7), np.uint8)) > 0
    if not shown.any():
        return np.zeros((HEIGHT, WIDTH), np.uint8)
    low, high = np.percentile(placed[shown][::7], (0.2, 99.95))
    stretched = np.clip((placed - low) / max(high - low, 1e-6), 0, 1)
    return np.asarray((1 + 254 * stretched).round() * shown, np.uint8)


def _exposed(pixels: Array) -> Array:
    """1, except in wide flat areas: borders, labels' panels, and the blank side of half a jaw."""
    square = np.ones((41, 41), np.uint8)
    flat = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, square) < 0.004
    return np.asarray(1 - cv2.dilate(flat.astype(np.uint8), square))


def _place(image: Array, scale: Array, shift: Array, interpolation: int) -> Array:
    matrix = np.column_stack([np.diag(scale), shift])
    return cv2.warpAffine(np.ascontiguousarray(image), matrix, (WIDTH, HEIGHT), flags=interpolation)
