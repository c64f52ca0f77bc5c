"""Tooth numbers that an examiner has corrected, in place of the network's."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from foveadent.arrays import Array
from foveadent.errors import InputError, listed
from foveadent.files.tables import read_text
from foveadent.foid.scan import TEETH, Scan
from foveadent.labels import read_points
from foveadent.labels.files import LABEL_ENDINGS
from foveadent.labels.frames import check_units
from foveadent.labels.sidecars import Sidecars
from foveadent.panoramic.dentition import JAW_LANDMARKS, Dentition
from foveadent.panoramic.label_maps.segments import read_tooth_labels
from foveadent.panoramic.label_maps.worded_names import parse_worded
from foveadent.panoramic.notation import (
    FDI_NUMBERS,
    LABELS,
    ToothNumberError,
    kind_of,
    label_of,
    place_of,
)
from foveadent.radiograph import Radiograph

# An FDI label map in the stored frame, or a point (x, y) on every tooth by its FDI number.
Corrections = Array | Mapping[int, tuple[float, float]]

_TOOTH_SIZE = np.array([0.016, 0.1])  # Half a tooth, as a share of the film's width and height


class CorrectionsError(InputError):
    code = "bad-corrections"


def corrections_reader(
    path: Path | None, images: Sequence[Path]
) -> Callable[[Radiograph], Corrections | None]:
    """`path` is one image's corrections, or a folder of them, named like their images."""
    folder = Sidecars(path) if path and path.is_dir() else None
    if folder and not folder.covered(images):
        cause = f"No file in {path} is named like one of the images. Rename them."
        raise InputError(cause, code="no-labels")

    def read(radiograph: Radiograph) -> Corrections | None:
        file = folder.find(Path(radiograph.source)) if folder else path
        return read_corrections(file, radiograph) if file else None

    return read


def read_corrections(path: Path, radiograph: Radiograph) -> Corrections:
    """Reads a label map, Slicer markups, a table of name, x and y, or a `teeth` result."""
    if path.suffix.lower() not in LABEL_ENDINGS:
        return read_tooth_labels(path, radiograph)
    named = _result_points(path) or list(
        read_points(path, radiograph.geometry, image=radiograph).items()
    )
    check_units((place for _, place in named), radiograph.pixels.shape)
    teeth = [(_fdi(name, path), place) for name, place in named if name not in JAW_LANDMARKS]
    if not teeth or len(dict(teeth)) < len(teeth):
        raise ToothNumberError(
            f"{path.name} must give every tooth that is present, each number once."
        )
    return dict(teeth)


def correct(dentition: Dentition, corrections: Corrections) -> Dentition:
    """The corrections are the whole dentition: a tooth that they leave out is absent."""
    labels = _relabel(dentition, corrections) if isinstance(corrections, Mapping) else corrections
    if labels.shape != dentition.labels.shape:
        cause = "The label map and the image differ in size. Give the image's own map."
        raise InputError(cause, code="label-map-size")
    return dentition.with_labels(labels)


def renumbered(scan: Scan, numbers: Mapping[int, int | None]) -> Scan:
    """With each old FDI number replaced by its new one, all at once. None removes the tooth."""
    teeth = {
        fdi: at for fdi, at in zip(FDI_NUMBERS, scan.points, strict=False) if np.isfinite(at[0])
    }
    for old, new in numbers.items():
        if old not in teeth:
            raise ToothNumberError(
                f"The record has no tooth {old}, only {listed(sorted(teeth), 32)}."
            )
        if new is not None and new not in FDI_NUMBERS:
            raise ToothNumberError(f"{new} is no permanent tooth's FDI number. Use 11 to 48.")
    table, points = np.arange(256, dtype=np.uint8), scan.points.copy()
    points[:TEETH] = np.nan
    for old, at in teeth.items():
        table[old] = (new := numbers.get(old, old)) or 0
        if new and np.isfinite(points[FDI_NUMBERS.index(new), 0]):
            raise ToothNumberError(f"Two teeth would be {new}. Give the other one its number too.")
        if new:
            points[FDI_NUMBERS.index(new)] = at
    if np.isnan(points).all():
        raise CorrectionsError("Nothing would be left to compare. Delete the record instead.")
    out_of_view = scan.out_of_view - set(numbers.values())
    moved = ((kind_of(each), int(table[place_of(each)])) for each in scan.prostheses)
    prostheses = frozenset(label_of(kind, place) for kind, place in moved if place)
    labels = table[scan.labels]
    return replace(
        scan, labels=labels, points=points, out_of_view=out_of_view, prostheses=prostheses
    )


def _relabel(dentition: Dentition, points: Mapping[int, tuple[float, float]]) -> Array:
    """Each point takes over the tooth under it. One that the network missed gets an ellipse."""
    old, size = dentition.all_labels, np.array(dentition.labels.shape[::-1])
    labels = np.zeros(old.shape, np.uint8)
    free = {tooth.fdi: np.array([tooth.x, tooth.y]) for tooth in dentition.teeth}
    free |= {other.label: np.array([other.x, other.y]) for other in dentition.others}
    for fdi, point in points.items():
        if fdi not in LABELS or not (np.abs(np.add(point, 0.5) / size - 0.5) < 0.5).all():
            raise ToothNumberError(
                f"Tooth {fdi} is no FDI number, or lies outside the image. Correct it."
            )
        x, y = round(point[0]), round(point[1])
        # A molar's centroid can lie between its roots, off its own mask.
        near = (n for n, at in free.items() if (np.abs(at - point) < _TOOTH_SIZE * size / 3).all())
        found = next(near, int(old[y, x]))
        if free.pop(found, None) is not None:
            labels[old == found] = fdi
        else:
            axes = np.ceil(_TOOTH_SIZE * size).astype(int).tolist()
            cv2.ellipse(labels, (x, y), axes, 0, 0, 360, (fdi,), cv2.FILLED)
    return labels


def _result_points(path: Path) -> list[tuple[str, tuple[float, float]]]:
    """The teeth of a `foveadent teeth` result. Empty for any other file."""
    try:
        document = json.loads(read_text(path)) if path.suffix.lower() == ".json" else None
    except (json.JSONDecodeError, RecursionError):
        return []
    try:
        result = document if isinstance(document, dict) else {}
        named = [(tooth["fdi"], tooth) for tooth in result.get("teeth", [])]
        named += [(other["label"], other) for other in result.get("others", [])]
        return [(str(label), (float(at["x"]), float(at["y"]))) for label, at in named]
    except (KeyError, TypeError, ValueError):
        raise CorrectionsError(f"{path.name}: every tooth needs an fdi, an x and a y.") from None


def _fdi(name: str, path: Path) -> int:
    if (fdi := parse_worded(name)) is None:
        raise ToothNumberError(f"{path.name}: {name[:30]!r} is not an FDI number from 11 to 48.")
    return fdi
