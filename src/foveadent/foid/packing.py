"""Scans and keypoints as bytes, without loss. A change here is a new gallery format.

After a scan's labels comes a byte for each place that is out of view and for each prosthesis, and
a 1 if the film is intraoral.
"""

import zlib

import numpy as np
from isal import isal_zlib

from foveadent.foid.matching.keypoints import Keypoints
from foveadent.foid.scan import HEIGHT, KEY_POINTS, WIDTH, Scan
from foveadent.panoramic.notation import FDI_NUMBERS

_INTRAORAL = 1
_POINT_BYTES = len(KEY_POINTS) * 2 * 8
_IMAGE_BYTES = 2 * HEIGHT * WIDTH
_KEYPOINT = np.dtype([("place", "<f4", 3), ("descriptor", "u1", 128)])


def pack_scan(scan: Scan) -> bytes:
    # Differences between neighbours compress much better than pixels do.
    steps = np.diff(np.stack([scan.pixels, scan.labels]), prepend=np.uint8(0))
    facts = sorted([*scan.out_of_view, *scan.prostheses, *[_INTRAORAL] * scan.intraoral])
    parts = scan.points.astype("<f8").tobytes(), steps.tobytes(), bytes(facts)
    return isal_zlib.compress(b"".join(parts), 1)  # zlib's format, in a quarter of its time


def unpack_scan(packed: bytes) -> Scan:
    raw = zlib.decompress(packed)
    steps = np.frombuffer(raw, np.uint8, _IMAGE_BYTES, _POINT_BYTES).reshape(2, HEIGHT, WIDTH)
    pixels, labels = steps.cumsum(-1, dtype=np.uint8)
    points = np.frombuffer(raw[:_POINT_BYTES], "<f8").reshape(-1, 2)
    facts = frozenset(raw[_POINT_BYTES + _IMAGE_BYTES :])
    places = facts.intersection(FDI_NUMBERS)
    return Scan(pixels, labels, points, places, facts - places - {_INTRAORAL}, _INTRAORAL in facts)


def pack_keypoints(keypoints: Keypoints) -> bytes:
    rows = np.empty(len(keypoints.places), _KEYPOINT)
    rows["place"], rows["descriptor"] = keypoints.places, keypoints.descriptors
    return rows.tobytes()


def unpack_keypoints(packed: bytes) -> Keypoints:
    rows = np.frombuffer(packed, _KEYPOINT)
    return Keypoints(rows["place"], rows["descriptor"])
