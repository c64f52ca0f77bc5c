"""A dentition drawn on its radiograph as stored, and how SyN laid the atlas on it."""

from functools import partial

import cv2
import numpy as np
from PIL import ImageColor

from foveadent.arrays import Array
from foveadent.export.formats.canvas import Canvas
from foveadent.panoramic.arch import Orientation, pixel_grid
from foveadent.panoramic.dentition import AtlasFit, Dentition
from foveadent.panoramic.notation import (
    FDI_NUMBERS,
    IMPLANT,
    LABELS,
    MILK,
    PERMANENT,
    PONTIC,
    kind_of,
    label_name,
)
from foveadent.radiograph import Radiograph

# From the central incisor to the third molar. Neighbours, and the two arches, differ in hue.
_HUES = (0, 190, 50, 280, 110, 330, 215, 25)
_LANDMARK_COLOUR = "#00f0d0"
_OTHER_COLOURS = {MILK: (255, 240, 190), IMPLANT: (120, 150, 190), PONTIC: (175, 140, 110)}
_PANEL_SIDE = 624
_GRID_STEP = 8
_POINT_COLOUR = "#ff5040"


def tooth_colour(fdi: int) -> tuple[int, int, int]:
    """Takes any label. Milk teeth, implants and pontics have one colour for each kind."""
    if (kind := kind_of(fdi)) != PERMANENT:
        return _OTHER_COLOURS[kind]
    hue = _HUES[(fdi % 10 - 1 + (0, 3, 5, 2)[fdi // 10 - 1]) % 8]
    red, green, blue = ImageColor.getrgb(f"hsv({hue}, 75%, 100%)")[:3]
    return red, green, blue


def teeth_overlay(radiograph: Radiograph, dentition: Dentition, universal: bool = False) -> Array:
    """The picture as (rows, columns, RGB) bytes. Its numbers are FDI's, or `universal`."""
    pen = max(radiograph.pixels.shape) / 700
    canvas = Canvas(radiograph.pixels, pen, aspect=radiograph.aspect, least_side=1200)
    size = canvas.rgb.shape[1::-1]
    labels = cv2.resize(dentition.all_labels, size, interpolation=cv2.INTER_NEAREST_EXACT)
    palette = np.zeros((256, 3), np.uint8)
    palette[list(LABELS)] = list(map(tooth_colour, LABELS))
    inside = labels > 0
    reach = np.ones((2 * round(canvas.pen) + 1,) * 2, np.uint8)
    share = np.where(cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, reach)[inside, None], 0.9, 0.16)
    canvas.rgb[inside] = (1 - share) * canvas.rgb[inside] + share * palette[labels[inside]]
    name_of = partial(label_name, universal=universal)
    texts = [(name_of(t.fdi) + "?" * bool(t.rival), complex(t.x, t.y), 0j) for t in dentition.teeth]
    height, width = radiograph.pixels.shape
    to_stored = Orientation(dentition.turns, dentition.mirrored).to_stored((height, width))
    for letter, way in (("R", -1), ("L", 1)):
        x, y = 0.5 + way * 0.47 * to_stored[:, 0] + 0.42 * to_stored[:, 1]
        texts.append((letter, complex(x * width, y * height), 0j))
    for other in dentition.others:
        # A word is wider than a tooth, so neighbours take turns above and below.
        side = 0j if other.kind == MILK else 0.6j * (-1) ** FDI_NUMBERS.index(other.place)
        name = name_of(other.label) if other.kind == MILK else other.kind
        texts.append((name, complex(other.x, other.y), side))
    for name, point in dentition.landmarks.items():
        canvas.dot(complex(*point), _LANDMARK_COLOUR)
        inwards = 1 if point[0] < radiograph.pixels.shape[1] / 2 else -1
        texts.append((name.replace("_", ", "), complex(*point), complex(inwards)))
    return canvas.labelled(texts)


def registration_picture(registration: AtlasFit) -> Array:
    """The image, the deformed atlas and the deformation, side by side."""
    panels = {
        "Image": np.nan_to_num(registration.target),
        "Deformed atlas": registration.deformed_atlas,
        "Deformation of the atlas's grid": _grid(registration.displacement),
    }
    pictures = []
    for title, pixels in panels.items():
        canvas = Canvas(pixels, 1.4 * pixels.shape[1] / _PANEL_SIDE, least_side=_PANEL_SIDE)
        zoom = pixels.shape[1] / registration.target.shape[1]
        for point in (registration.points + 0.5) * zoom - 0.5:
            canvas.dot(complex(*point), _POINT_COLOUR)
        pictures.append(canvas.labelled([(title, 5j * zoom, 1 + 0j)]))
    return np.hstack(pictures)


def _grid(displacement: Array) -> Array:
    """Lines that are straight and evenly spaced in the atlas."""
    rows, columns = displacement.shape[:2]
    places: Array = displacement + pixel_grid(columns, rows)
    zoom = _PANEL_SIDE / columns
    places = cv2.resize(places, (_PANEL_SIDE, round(rows * zoom)), interpolation=cv2.INTER_CUBIC)
    distance = np.abs(places % _GRID_STEP - _GRID_STEP / 2).min(axis=-1) * zoom
    return np.asarray(0.12 + 0.7 * np.clip(1.2 - distance, 0, 1), np.float32)
