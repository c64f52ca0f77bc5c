"""FoID's augmentations, as MONAI transforms on the dictionaries that `CutPatchesd` makes.

Defaults are the paper's. Each transform draws anew for every patch, and changes a whole batch at
once on the device that holds it. The paper's pixels are taken to be those of UFBA's original
films, and `pixel_size` says how many of them a patch's pixel spans.
"""

from collections.abc import Hashable, Mapping
from typing import Any

import torch
from monai.transforms import RandomizableTransform
from torch import Tensor
from torch.nn import functional

_PLANE = (1, 2)


class EachPatch(RandomizableTransform):
    def __call__(self, data: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        patches, labels, numbers = (
            torch.as_tensor(data[k]) for k in ("patches", "labels", "numbers")
        )
        self._count, self._device = len(patches), patches.device
        self._generator = torch.Generator(self._device).manual_seed(self.R.randint(2**31))
        teeth = torch.where(numbers > 0, numbers, self._any_tooth(labels))
        new_patches, new_labels = self._changed(patches, labels, teeth[:, None, None])
        chosen = self._uniform(0, 1) < self.prob
        changed = {
            "patches": torch.where(chosen, new_patches, patches),
            "labels": torch.where(chosen, new_labels, labels),
        }
        as_given = data["patches"] is patches
        return {**data, **{k: value if as_given else value.numpy() for k, value in changed.items()}}

    def _changed(self, patches: Tensor, labels: Tensor, fdi: Tensor) -> tuple[Tensor, Tensor]:
        """New patches and labels (n, rows, columns). `fdi` is (n, 1, 1)."""
        raise NotImplementedError

    def _uniform(self, low: float, high: float, shape: tuple[int, int] = (1, 1)) -> Tensor:
        draws = torch.rand(self._count, *shape, generator=self._generator, device=self._device)
        return low + (high - low) * draws

    def _normal(self, shape: tuple[int, ...]) -> Tensor:
        return torch.randn(self._count, *shape, generator=self._generator, device=self._device)

    def _any_tooth(self, labels: Tensor) -> Tensor:
        shown = labels[:, ::2, ::2].flatten(1).long()
        lots = self._uniform(1, 2, (1, 256))[:, 0].gather(1, shown) * (shown > 0)
        return shown.gather(1, lots.argmax(1, keepdim=True))[:, 0]


class RandToothReductiond(EachPatch):
    """Sets one tooth to the mean intensity of what is not tooth."""

    def __init__(self, prob: float = 0.2) -> None:
        super().__init__(prob)

    def _changed(self, patches: Tensor, labels: Tensor, fdi: Tensor) -> tuple[Tensor, Tensor]:
        tooth = (labels == fdi) & (fdi > 0)
        return torch.where(tooth, _mean(patches, labels == 0), patches), labels * ~tooth


class RandDentalArtifactd(EachPatch):
    """Adds a bracket or a filling, of a brightness between 220 and 255.

    A bracket is a square of 60% of the tooth's width, at 60 to 80% of its height from the apex.
    A filling takes up 30 to 80% of the tooth's height, from the crown.
    """

    def __init__(self, prob: float = 0.2) -> None:
        super().__init__(prob)

    def _changed(self, patches: Tensor, labels: Tensor, fdi: Tensor) -> tuple[Tensor, Tensor]:
        tooth = (labels == fdi) & (fdi > 0)
        x, y = pixel_places(patches)
        (apex, edge), (left, right) = extent(towards_bite(y, fdi), tooth), extent(x, tooth)
        from_apex, height = towards_bite(y, fdi) - apex, edge - apex + 1
        level = (from_apex - self._uniform(0.6, 0.8) * height).abs()
        half_side, middle = 0.3 * (right - left + 1), _mean(x, tooth & (level <= 0.5))
        bracket = (level <= half_side) & ((x - middle).abs() <= half_side)
        filling = from_apex >= (1 - self._uniform(0.3, 0.8)) * height
        metal = tooth & torch.where(self._uniform(0, 1) < 0.5, bracket, filling)
        return torch.where(metal, self._uniform(220, 255) / 255, patches), labels


class RandRigidPatchd(EachPatch):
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
        self.degrees, self.shift, self.stretch = degrees, shift / pixel_size, stretch

    def _changed(self, patches: Tensor, labels: Tensor, fdi: Tensor) -> tuple[Tensor, Tensor]:
        x, y = (place + self._uniform(-self.shift, self.shift) for place in pixel_places(patches))
        turn = self._uniform(-self.degrees, self.degrees).deg2rad()
        across, down = (self._uniform(-most, most).exp() for most in self.stretch)
        x, y = x * turn.cos() - y * turn.sin(), x * turn.sin() + y * turn.cos()
        return resampled(patches, labels, x * across, y * down)


class RandContrastShiftd(EachPatch):
    """Scales intensities about their mean by 0.6 to 1.4, clipped to the range that they had."""

    def _changed(self, patches: Tensor, labels: Tensor, fdi: Tensor) -> tuple[Tensor, Tensor]:
        mean = patches.mean(_PLANE, keepdim=True)
        scaled = mean + (patches - mean) * self._uniform(0.6, 1.4)
        return scaled.clamp(patches.amin(_PLANE, True), patches.amax(_PLANE, True)), labels


class RandPatchNoised(EachPatch):
    """Adds Gaussian noise of 0.1 of the patch's maximum, which averages down in larger pixels."""

    def __init__(self, *, std: float = 0.1, pixel_size: float = 1) -> None:
        super().__init__(1.0)
        self.std = std / pixel_size

    def _changed(self, patches: Tensor, labels: Tensor, fdi: Tensor) -> tuple[Tensor, Tensor]:
        noise = self._normal(patches.shape[1:]) * self.std * patches.amax(_PLANE, True)
        return patches + noise, labels


class RandOtherMachined(EachPatch):
    """Not in the paper: another sharpness and tone curve, and uneven shading."""

    def __init__(self, prob: float = 0.9) -> None:
        super().__init__(prob)

    def _changed(self, patches: Tensor, labels: Tensor, fdi: Tensor) -> tuple[Tensor, Tensor]:
        blur = self._uniform(0.2, 1.3)
        soft = _blurred(patches, blur * self._uniform(0.7, 1.3), blur * self._uniform(0.7, 1.3))
        wide = torch.full_like(blur, 2.5)
        sharp = soft + self._uniform(0, 1) * (soft - _blurred(soft, wide, wide))
        coarse = self._normal((6, 4)) * self._uniform(0, 0.06)
        shade = functional.interpolate(coarse[:, None], patches.shape[1:], mode="bilinear")[:, 0]
        return (sharp + shade).clamp(0, 1) ** self._uniform(-0.5, 0.5).exp(), labels


class RandOpposingJawd(EachPatch):
    """Not in the paper: what lies beyond a tooth's crown moves with the bite, or is not there."""

    def __init__(self, prob: float = 0.8, *, shift: float = 25, pixel_size: float = 1) -> None:
        super().__init__(prob)
        self.shift = shift / pixel_size

    def _changed(self, patches: Tensor, labels: Tensor, fdi: Tensor) -> tuple[Tensor, Tensor]:
        tooth = (labels == fdi) & (fdi > 0)
        x, y = pixel_places(patches)
        depth = towards_bite(y, fdi)
        beyond = ((depth - extent(depth, tooth)[1] - 1) / 4).clamp(0, 1) * tooth.amax(_PLANE, True)
        slide, opening = (self._uniform(-self.shift, self.shift) * beyond for _ in range(2))
        patches, labels = resampled(patches, labels, x + slide, y + opening.clamp(-3, 3))
        gone = beyond * (self._uniform(0, 1) < 0.25)
        return patches + gone * (self._uniform(-0.2, 0.3).clamp(min=0) - patches), labels


class RandBendPatchd(EachPatch):
    """Not in the paper: a smooth deformation by about `shift` pixels, as of another anatomy."""

    def __init__(self, prob: float = 0.8, *, shift: float = 8, pixel_size: float = 1) -> None:
        super().__init__(prob)
        self.shift = shift / pixel_size

    def _changed(self, patches: Tensor, labels: Tensor, fdi: Tensor) -> tuple[Tensor, Tensor]:
        coarse = self._normal((2, 6, 5)) * self.shift
        moves = functional.interpolate(coarse, patches.shape[1:], mode="bilinear")
        x, y = pixel_places(patches)
        return resampled(patches, labels, x + moves[:, 0], y + moves[:, 1])


class RandBlendPeopled(EachPatch):
    """Not in the paper: lets the patch `stride` places on in the batch show through."""

    def __init__(self, prob: float = 0.5, *, stride: int) -> None:
        super().__init__(prob)
        self.stride = stride

    def _changed(self, patches: Tensor, labels: Tensor, fdi: Tensor) -> tuple[Tensor, Tensor]:
        return patches.lerp(patches.roll(self.stride, 0), self._uniform(0, 0.45)), labels


def pixel_places(patches: Tensor) -> tuple[Tensor, Tensor]:
    """The x (1, 1, columns) and y (1, rows, 1) of the pixels, from the patch's centre."""
    y, x = (
        torch.arange(side, device=patches.device) - (side - 1) / 2 for side in patches.shape[1:]
    )
    return x[None, None], y[None, :, None]


def towards_bite(y: Tensor, fdi: Tensor) -> Tensor:
    return torch.where(fdi < 30, y, -y)


def extent(places: Tensor, where: Tensor) -> tuple[Tensor, Tensor]:
    """The least and the greatest of `places` within each patch's mask."""
    least = torch.where(where, places, 1e4).amin(_PLANE, True)
    return least, torch.where(where, places, -1e4).amax(_PLANE, True)


def resampled(patches: Tensor, labels: Tensor, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    """Both at the places that `pixel_places` would call `x` and `y`."""
    rows, columns = patches.shape[1:]
    grid = torch.stack(torch.broadcast_tensors(2 * x / columns, 2 * y / rows), -1)
    patches = functional.grid_sample(patches[:, None], grid, "bilinear", "reflection", False)
    moved = functional.grid_sample(labels[:, None].float(), grid, "nearest", "zeros", False)
    return patches[:, 0], moved[:, 0].to(labels.dtype)


def _mean(values: Tensor, where: Tensor) -> Tensor:
    return (values * where).sum(_PLANE, True) / where.sum(_PLANE, True).clamp(min=1)


def _blurred(patches: Tensor, across: Tensor, down: Tensor) -> Tensor:
    """A Gaussian of its own width for each patch, as two matrix products."""

    def matrix(side: int, sigma: Tensor) -> Tensor:
        steps = torch.arange(side, device=patches.device)
        return (-0.5 * ((steps[:, None] - steps) / sigma) ** 2).softmax(2)

    return matrix(patches.shape[1], down) @ patches @ matrix(patches.shape[2], across).mT
