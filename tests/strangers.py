"""Pictures that are no radiograph of a jaw."""

import cv2
import numpy as np
from PIL import Image

from foveadent.radiograph import Radiograph, read_radiograph


def blank():
    return Radiograph(np.full((900, 1100), 0.4, np.float32))


def noise():
    return Radiograph(np.random.default_rng(0).random((900, 1100), np.float32))


def landscape(path):
    """In colour: a sky, a sun, hills and grain."""
    rng = np.random.default_rng(0)
    picture = np.linspace((60, 120, 230), (230, 200, 170), 600)[:, None].repeat(900, axis=1)
    cv2.circle(picture, (680, 150), 55, (255, 240, 120), cv2.FILLED)
    for top, colour in [(300, (90, 110, 130)), (400, (50, 120, 40)), (500, (110, 80, 30))]:
        picture[np.arange(600)[:, None] > top + rng.normal(0, 2.5, 900).cumsum()] = colour
    Image.fromarray((picture + rng.normal(0, 6, picture.shape)).clip(0, 255).astype(np.uint8)).save(
        path
    )
    return read_radiograph(path)
