"""Lays films out as dentists mount them."""

import cv2
import numpy as np

# Each film's left, top, width and height, in millimetres
TWO = [(0, 0, 41, 31), (45, 0, 41, 31)]
FOUR_IN_A_ROW = [(45 * n, 0, 41, 31) for n in range(4)]
FOUR = [(45 * column, 35 * row, 41, 31) for row in range(2) for column in range(2)]
FULL_MOUTH = [
    *((x, 35 * row, 41, 31) for row in range(3) for x in (0, 45, 178, 223)),
    *((x, y, 24, 40) for y in (4, 57) for x in (92, 120, 148)),
]


def mounted(films, layout, *, ground=0.0, margin=6, scale=8):
    """The picture, and each film's box in it."""
    boxes = (np.add(layout, [margin, margin, 0, 0]) * scale).astype(int)
    boxes[:, 2:] += boxes[:, :2]
    picture = np.full((boxes[:, 2:].max(0) + margin * scale)[::-1], ground, np.float32)
    for number, (left, top, right, bottom) in enumerate(boxes):
        film = films[number % len(films)]
        picture[top:bottom, left:right] = cv2.resize(film, (right - left, bottom - top))
    return picture, boxes
