"""A film in the common frame, where every arch has the same size and place."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from propcache import cached_property
from scipy import ndimage

from foveadent.arrays import Array
from foveadent.panoramic import arch
from foveadent.panoramic.dentition import JAW_LANDMARKS
from foveadent.panoramic.notation import FDI_NUMBERS, PERMANENT, UPPER_ARCH, kind_of, place_of

WIDTH, HEIGHT = 960, 544  # A pixel is about 0.25 mm.
BITE = np.array([(WIDTH - 1) / 2, 296.0])  # Where the central incisors meet

_MARGIN = 12

# A scan has one slot for each key point, in this order.
KEY_POINTS = (*map(str, FDI_NUMBERS), *JAW_LANDMARKS)
TEETH = len(FDI_NUMBERS)
IS_UPPER = np.isin(FDI_NUMBERS, UPPER_ARCH)
IS_LEFT = np.array([*(fdi // 10 in (2, 3) for fdi in FDI_NUMBERS), *(False, True) * 3])

OTHER_SIDE = np.array([*range(15, -1, -1), *range(31, 15, -1), 33, 32, 35, 34, 37, 36])


@dataclass(frozen=True, eq=False)
class Scan:
    """`pixels` is uint8 (HEIGHT, WIDTH), and 0 only where the film shows nothing. `labels` holds
    FDI numbers. `points` is (38, 2), x and y in this frame, and NaN where a key point is absent.
    `out_of_view` holds the FDI numbers of places that the film is known not to show.

    An implant or a pontic is a key point too, under the number of its place. `prostheses` has
    their labels, such as 136. An `intraoral` film fills only its own part of the frame.
    """

    pixels: Array = field(repr=False)
    labels: Array = field(repr=False)
    points: Array = field(repr=False)
    out_of_view: frozenset[int] = frozenset()
    prostheses: frozenset[int] = frozenset()
    intraoral: bool = False

    @property
    def present(self) -> Array:
        return np.isfinite(self.points[:, 0])

    def window(self, fdi: int) -> tuple[slice, slice]:
        """The rows and columns round a tooth, with a margin."""
        rows, columns = self._boxes[fdi - 1] or np.s_[0:0, 0:0]
        return np.s_[
            max(rows.start - _MARGIN, 0) : rows.stop + _MARGIN,
            max(columns.start - _MARGIN, 0) : columns.stop + _MARGIN,
        ]

    @cached_property
    def _boxes(self) -> list[tuple[slice, slice] | None]:
        return list(ndimage.find_objects(self.labels, max(FDI_NUMBERS)))

    def kind_at(self, fdi: int) -> str:
        """Of what stands in that place, if anything does."""
        return next((kind_of(n) for n in self.prostheses if place_of(n) == fdi), PERMANENT)

    def mirrored(self) -> "Scan":
        """The scan that the film would give if it were turned over."""
        return replace(
            self,
            pixels=self.pixels[:, ::-1].copy(),
            labels=arch.OTHER_SIDE[self.labels[:, ::-1]],
            points=self.points[OTHER_SIDE] * (-1, 1) + (WIDTH - 1, 0),
            out_of_view=frozenset(arch.OTHER_SIDE[list(self.out_of_view)].tolist()),
            prostheses=frozenset(arch.OTHER_SIDE[list(self.prostheses)].tolist()),
        )

    def smoothed(self, sigma: float, *, shrink: int = 1) -> Array:
        """Blurred by `sigma` pixels of the result, with no dark rim where the film ends."""
        size = (WIDTH // shrink, HEIGHT // shrink)
        total, weight = (
            cv2.GaussianBlur(
                cv2.resize(layer.astype(np.float32), size, interpolation=cv2.INTER_AREA),
                (0, 0),
                sigma,
            )
            for layer in (self.pixels, self.pixels > 0)
        )
        return np.asarray(total / np.maximum(weight, 1e-3))

    @cached_property
    def detail(self) -> Array:
        """Outlines at half size and even contrast, whatever the machine's tone and sharpening."""
        band = self.smoothed(0.9, shrink=2) - self.smoothed(3.0, shrink=2)
        strength = cv2.GaussianBlur(np.abs(band), (0, 0), 4)
        return np.asarray(band / (strength + 1.5) * (self.pixels[::2, ::2] > 0), np.float32)

    @cached_property
    def opacity(self) -> Array:
        """0 at the brightness of the teeth nearby, and 1 at metal's, or where nothing shows."""
        pixels, teeth = self.smoothed(1.5), (self.labels > 0).astype(np.float32)
        total, weight = (cv2.blur(layer, (161, 81)) for layer in (pixels * teeth, teeth))
        dentine = total / np.maximum(weight, 1e-4)
        opacity = (pixels - dentine) / np.maximum(255 - dentine, 70)
        return np.asarray(np.where(self.pixels > 0, opacity, 1), np.float32)
