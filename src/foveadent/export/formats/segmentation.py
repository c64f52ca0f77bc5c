"""A label map as a 3D Slicer segmentation (`.seg.nrrd`), which ITK reads as a plain label map."""

import io
import re
from collections.abc import Mapping
from typing import NamedTuple

import nrrd
import numpy as np

from foveadent.arrays import Array
from foveadent.radiograph import ViewerGeometry


class Segment(NamedTuple):
    name: str
    colour: tuple[int, int, int]


def segmentation_nrrd(
    labels: Array, geometry: ViewerGeometry, segments: Mapping[int, Segment], note: str = ""
) -> bytes:
    """`labels` is uint8 in the stored frame, and `segments` describes each of its values."""
    rows, columns = labels.shape
    header = {
        "space": "left-posterior-superior",
        "space directions": (np.reshape(geometry.direction, (3, 3)) * geometry.spacing).T,
        "kinds": ["domain"] * 3,
        "encoding": "gzip",
        "space origin": np.array(geometry.origin, float),
        "Segmentation_ContainedRepresentationNames": "Binary labelmap|",
        "Segmentation_MasterRepresentation": "Binary labelmap",
        "Segmentation_ReferenceImageExtentOffset": "0 0 0",
    }
    if note:
        header["Foveadent_Note"] = note
    for index, (value, segment) in enumerate(segments.items()):
        fields = {
            "ID": f"Segment_{value}",
            "Name": segment.name,
            "LabelValue": value,
            "Layer": 0,
            "Color": " ".join(f"{part / 255:.3f}" for part in segment.colour),
            "Extent": f"0 {columns - 1} 0 {rows - 1} 0 0",
        }
        header |= {f"Segment{index}_{key}": str(text) for key, text in fields.items()}
    file = io.BytesIO()
    nrrd.write(file, labels[None], header, compression_level=1, index_order="C")
    head, pixels = file.getvalue().split(b"\n\n", 1)
    # Its comments have the time, and the same result must give the same bytes.
    return re.sub(rb"\n#.*", b"", head) + b"\n\n" + pixels
