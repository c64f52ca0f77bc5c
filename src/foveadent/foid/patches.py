"""Cuts from a scan what the encoder looks at."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from monai.transforms import Transform

from foveadent.arrays import Array
from foveadent.foid.scan import BITE, IS_LEFT, KEY_POINTS, TEETH, Scan
from foveadent.panoramic.notation import FDI_NUMBERS


@dataclass(frozen=True)
class CutPatchesd(Transform):
    """Adds to a dictionary with a `scan` the patch at each key point, or one of the whole scan.

    `patches` is float32 (38 or 1, rows, columns) in 0..1, with `step` scan pixels to each of its
    own. `labels` holds the FDI numbers under them, `numbers` each patch's own tooth or 0, and
    `present` says which patches exist. Training asks for a `margin`, to turn and shift within.
    `mirror_left` turns the left side's patches over, so that both sides face one way.
    """

    size: tuple[int, int]
    step: float
    whole_scan: bool = False
    margin: int = 0
    mirror_left: bool = False

    def __call__(self, data: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        scan: Scan = data["scan"]
        centres = BITE[None] if self.whole_scan else scan.points
        numbers = [0] if self.whole_scan else [*FDI_NUMBERS, *[0] * (len(KEY_POINTS) - TEETH)]
        smooth = scan.smoothed(0.4 * self.step) / 255
        if scan.intraoral:  # Its encoder knows the film's edge by the zeros beyond it.
            smooth *= scan.pixels > 0
        return {
            **data,
            "patches": self._cut(smooth, centres, cv2.INTER_LINEAR),
            "labels": self._cut(scan.labels, centres, cv2.INTER_NEAREST),
            "numbers": np.array(numbers),
            "present": np.isfinite(centres[:, 0]),
        }

    def _cut(self, image: Array, centres: Array, interpolation: int) -> Array:
        rows, columns = (side + 2 * self.margin for side in self.size)
        patches = np.zeros((len(centres), rows, columns), image.dtype)
        for slot in np.flatnonzero(np.isfinite(centres[:, 0])):
            corner = centres[slot] - self.step * (np.array([columns, rows]) - 1) / 2
            matrix = np.column_stack([np.eye(2) * self.step, corner])
            flags = interpolation | cv2.WARP_INVERSE_MAP
            patches[slot] = cv2.warpAffine(image, matrix, (columns, rows), flags=flags)
        if self.mirror_left and not self.whole_scan:
            patches[IS_LEFT] = patches[IS_LEFT, :, ::-1]
        return patches
