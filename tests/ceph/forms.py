"""The forms in which a clinic may hold one radiograph.

Each takes uint8 pixels and a path without extension. It returns the file, and the affine map
from the clean pixels to the file's.
"""

import cv2
import numpy as np
from PIL import Image
from pydicom import uid

from tests.radiograph.builders import write_dicom, write_picture

SAME = np.eye(2, 3)


def png(pixels, path):
    return write_picture(path.with_suffix(".png"), np.ascontiguousarray(pixels), compress_level=0)


def zoomed(pixels, x, y):
    small = cv2.resize(pixels, None, fx=x, fy=y, interpolation=cv2.INTER_AREA)
    return small, np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2]])


def faces_left(pixels, path):
    return png(pixels[:, ::-1], path), np.array([[-1, 0, pixels.shape[1] - 1], [0, 1, 0]])


def on_its_side(pixels, path):
    return png(np.rot90(pixels), path), np.array([[0, 1, 0], [-1, 0, pixels.shape[1] - 1]])


def upside_down(pixels, path):
    height, width = pixels.shape
    return png(np.rot90(pixels, 2), path), np.array([[-1, 0, width - 1], [0, -1, height - 1]])


def negative(pixels, path):
    return png(255 - pixels, path), SAME


def exif_rotation(pixels, path):
    exif = Image.Exif()
    exif[0x0112] = 8
    file = write_picture(
        path.with_suffix(".jpg"), np.rot90(pixels, -1).copy(), exif=exif, quality=95
    )
    return file, np.array([[0, -1, len(pixels) - 1], [1, 0, 0]])


def twelve_bits(pixels, path):
    return write_dicom(path.with_suffix(".dcm"), pixels.astype(np.uint16) * 16, BitsStored=12), SAME


def sixteen_bits(pixels, path):
    return png(pixels.astype(np.uint16) * 257, path), SAME


def signed(pixels, path):
    return write_dicom(path.with_suffix(".dcm"), pixels.astype(np.int16) * 20 - 2000), SAME


def rgb(pixels, path):
    return png(np.dstack([pixels] * 3), path), SAME


def rgba(pixels, path):
    return png(np.dstack([pixels] * 3 + [np.full_like(pixels, 255)]), path), SAME


def palette(pixels, path):
    picture = Image.fromarray(255 - pixels)
    picture.putpalette(np.repeat(np.arange(256)[::-1], 3).tolist())
    picture.save(path.with_suffix(".png"), compress_level=0)
    return path.with_suffix(".png"), SAME


def for_processing(pixels, path):
    file = write_dicom(
        path.with_suffix(".dcm"),
        (60000 * np.exp(pixels / -64)).astype(np.uint16),
        SOPClassUID=uid.DigitalXRayImageStorageForProcessing,
        PresentationIntentType="FOR PROCESSING",
        PixelIntensityRelationship="LIN",
        PixelIntensityRelationshipSign=1,
    )
    return file, SAME


def a_third_of_the_size(pixels, path):
    small, affine = zoomed(pixels, 1 / 3, 1 / 3)
    return png(small, path), affine


def cropped_to_the_face(pixels, path):
    return png(pixels[600:, 400:1850], path), np.array([[1, 0, -400], [0, 1, -600]])


def tilted(pixels, path, degrees=15):
    affine = cv2.getRotationMatrix2D((1150, 1400), degrees, 1)
    return png(cv2.warpAffine(pixels, affine, pixels.shape[::-1]), path), affine


def tilted_the_other_way(pixels, path):
    return tilted(pixels, path, -15)


def screenshot(pixels, path):
    small, affine = zoomed(pixels, 0.4, 0.4)
    screen = np.full((1200, 2200, 3), (44, 48, 56), np.uint8)
    screen[:50], screen[50:, :260] = (230, 232, 238), (200, 205, 215)
    for row in range(90, 1100, 60):
        cv2.putText(screen, "Series 1: ceph", (14, row), cv2.FONT_HERSHEY_SIMPLEX, 0.8, (20,) * 3)
    screen[130 : 130 + len(small), 800 : 800 + small.shape[1]] = small[..., None]
    return png(screen, path), affine + np.array([[0, 0, 800], [0, 0, 130]])


def unequal_spacing(pixels, path):
    small, affine = zoomed(pixels, 1, 0.5)
    return write_dicom(path.with_suffix(".dcm"), small, ImagerPixelSpacing=[0.2, 0.1]), affine


def wrong_extension(pixels, path):
    return png(pixels, path).rename(path.with_suffix(".dcm")), SAME


def no_extension_or_preamble(pixels, path):
    write_dicom(path, pixels).write_bytes(path.read_bytes()[132:])
    return path, SAME


def accents_and_spaces(pixels, path):
    return png(pixels, path / "Zoë Müller" / "téléradio de profil"), SAME


FORMS = [
    *(faces_left, on_its_side, upside_down, negative, exif_rotation),
    *(twelve_bits, sixteen_bits, signed, rgb, rgba, palette, for_processing),
    *(a_third_of_the_size, cropped_to_the_face, tilted, tilted_the_other_way, screenshot),
    *(unequal_spacing, wrong_extension, no_extension_or_preamble, accents_and_spaces),
]
