"""Which places of the two arches a film shows."""

import cv2
import numpy as np
from scipy.ndimage import median_filter

from foveadent.arrays import Array
from foveadent.panoramic import arch
from foveadent.panoramic.notation import FDI_NUMBERS

# The tooth whose place must be shown for each of JAW_LANDMARKS to be there
NEAREST_TOOTH = (46, 36, 46, 36, 15, 25)


def places_out_of_view(frame: Array, shape: tuple[int, ...], shown: Array | None) -> frozenset[int]:
    """The FDI numbers of places beyond an image of `shape`, or where it shows no jaw.

    `shown` covers `ARCH_WINDOW`: the probability that the film shows the patient there.
    """
    is_shown = arch.in_frame(arch.apply(frame, arch.MEAN_CENTROIDS), shape)
    if shown is not None:
        to_cells = arch.inverse(arch.ARCH_WINDOW.resized(shown.shape[1]).to_plane)
        cells = arch.apply(to_cells, arch.MEAN_CENTROIDS).reshape(2, 16, 2).astype(np.float32)
        chances = cv2.remap(shown, cells, None, cv2.INTER_LINEAR)  # type: ignore[call-overload]
        chances = median_filter(chances, (1, 3), mode="nearest")
        # A lower third molar's place is so high that a lone maxilla's tuberosity can cover it.
        chances[:, [0, -1]] = np.minimum(chances[:, [0, -1]], chances[:, [1, -2]])
        is_shown &= chances.ravel() > 0.5
    return frozenset(np.array(FDI_NUMBERS)[~is_shown].tolist())
