"""FoID's augmentations, as MONAI transforms on the dictionaries that `CutPatchesd` makes.

Defaults are the paper's. Each transform draws anew for every patch. The paper's pixels are taken
to be those of UFBA's original films, and `pixel_size` says how many of them a patch's pixel spans.
"""

from collections.abc import Hashable, Mapping
from typing import Any

import cv2
import numpy as np
from monai.transforms import RandomizableTransform

from foveadent.arrays import Array
from foveadent.panoramic.dentition import UPPER_ARCH


class _EachPatch(RandomizableTransform):
    def __call__(self, data: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        patches, labels = data["patches"].copy(), data["labels"].copy()
        for patch, label, number in zip(patches, labels, data["numbers"], strict=True):
            if self.R.random() < self.prob:
                self.change(patch, label, int(number) or self._any_tooth(label))
        return {**data, "patches": patches, "labels": labels}

    def change(self, patch: Array, labels: Array, fdi: int) -> None:
        """Works in place. `fdi` is the tooth to change, or 0 if the patch shows none."""
        raise NotImplementedError

    def _any_tooth(self, labels: Array) -> int:
        numbers = np.flatnonzero(np.bincount(labels.ravel())[1:]) + 1
        return int(self.R.choice(numbers)) if len(numbers) else 0


class RandToothReductiond(_EachPatch):
    """Sets one tooth to the mean intensity of what is not tooth."""

    def __init__(self, prob: float = 0.2) -> None:
        super().__init__(prob)

    def change(self, patch: Array, labels: Array, fdi: int) -> None:
        if fdi and (labels == 0).any():
            patch[labels == fdi] = patch[labels == 0].mean()
            labels[labels == fdi] = 0


class RandDentalArtifactd(_EachPatch):
    """Adds a bracket or a filling, of a brightness between 220 and 255.

    A bracket is a square of 60% of the tooth's width, at 60 to 80% of its height from the apex.
    A filling takes up 30 to 80% of the tooth's height, from the crown.
    """

    def __init__(self, prob: float = 0.2) -> None:
        super().__init__(prob)

    def change(self, patch: Array, labels: Array, fdi: int) -> None:
        rows, columns = np.nonzero(labels == fdi)
        if not fdi or not len(rows):
            return
        height = np.ptp(rows) + 1
        from_apex = rows - rows.min() if fdi in UPPER_ARCH else rows.max() - rows
        if self.R.random() < 0.5:
            level = np.abs(from_apex - self.R.uniform(0.6, 0.8) * height)
            half_side = 0.3 * (np.ptp(columns) + 1)
            middle = columns[level == level.min()].mean()
            metal = (level <= half_side) & (np.abs(columns - middle) <= half_side)
        else:
            metal = from_apex >= (1 - self.R.uniform(0.3, 0.8)) * height
        patch[rows[metal], columns[metal]] = self.R.uniform(220, 255) / 255


class RandRigidPatchd(_EachPatch):
    """Turns by up to 10 degrees and shifts by up to 15 pixels.

    The paper does not scale. `stretch` does, by up to that factor's logarithm in x and in y.
    """

    def __init__(
        self,
        *,
        degrees: float = 10,
        shift: float = 15,
        pixel_size: float = 1,
        stretch: tuple[float, float] = (0, 0),
    ) -> None:
        super().__init__(1.0)
        self.degrees, self.shift, self.stretch = degrees, shift / pixel_size, np.array(stretch)

    def change(self, patch: Array, labels: Array, fdi: int) -> None:
        size = patch.shape[::-1]
        centre = (np.array(size) - 1) / 2
        turn = cv2.getRotationMatrix2D((0, 0), self.R.uniform(-1, 1) * self.degrees, 1)[:, :2]
        axes = turn * np.exp(self.R.uniform(-1, 1, 2) * self.stretch)
        shift = centre - axes @ centre + self.R.uniform(-1, 1, 2) * self.shift
        matrix = np.column_stack([axes, shift])
        patch[:] = cv2.warpAffine(patch, matrix, size, borderMode=cv2.BORDER_REFLECT)
        labels[:] = cv2.warpAffine(labels, matrix, size, flags=cv2.INTER_NEAREST)


class RandContrastShiftd(_EachPatch):
    """Scales intensities about their mean by 0.6 to 1.4, clipped to the range that they had."""

    def __init__(self) -> None:
        super().__init__(1.0)

    def change(self, patch: Array, labels: Array, fdi: int) -> None:
        scaled = patch.mean() + (patch - patch.mean()) * self.R.uniform(0.6, 1.4)
        patch[:] = scaled.clip(patch.min(), patch.max())


class RandPatchNoised(_EachPatch):
    """Adds Gaussian noise of 0.1 of the patch's maximum, which averages down in larger pixels."""

    def __init__(self, *, std: float = 0.1, pixel_size: float = 1) -> None:
        super().__init__(1.0)
        self.std = std / pixel_size

    def change(self, patch: Array, labels: Array, fdi: int) -> None:
        patch += self.R.normal(0, self.std * patch.max(), patch.shape)


class RandOtherMachined(_EachPatch):
    """Not in the paper: another sharpness and tone curve, and uneven shading."""

    def __init__(self, prob: float = 0.9) -> None:
        super().__init__(prob)

    def change(self, patch: Array, labels: Array, fdi: int) -> None:
        across, down = self.R.uniform(0.2, 1.3) * self.R.uniform(0.7, 1.3, 2)
        soft = cv2.GaussianBlur(patch, (0, 0), sigmaX=across, sigmaY=down)
        sharp = soft + self.R.uniform(0, 1) * (soft - cv2.GaussianBlur(soft, (0, 0), 2.5))
        coarse = self.R.normal(0, self.R.uniform(0, 0.06), self.R.randint(2, 8, 2))
        shade = cv2.resize(coarse, patch.shape[::-1], interpolation=cv2.INTER_CUBIC)
        patch[:] = (sharp + shade).clip(0, 1) ** np.exp(self.R.uniform(-0.5, 0.5))
