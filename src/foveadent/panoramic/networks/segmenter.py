"""The network that looks at the arch: which pixels are teeth, whose they are, and their number."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from foveadent.arrays import Array
from foveadent.networks.resnet import ResNetTrunk
from foveadent.panoramic.arch import ARCH_WINDOW
from foveadent.panoramic.find_teeth import FoundTeeth, separate_teeth
from foveadent.panoramic.notation import KINDS

_OFFSET_UNIT = (8.0, 20.0)  # Pixels, x and y: teeth are tall.
_WAVES = 4
_DILATIONS = (1, 2), (2, 4), (3, 6), (1, 1)


class ToothMaps(NamedTuple):
    """Shapes start with the batch, and end with the view's rows and columns."""

    tooth_logit: Tensor
    edge_logit: Tensor  # Whether another tooth or the background is next to the pixel
    offsets: Tensor  # (2): x and y from the pixel to its tooth's centroid
    number_logits: Tensor  # (32), in the order of FDI_NUMBERS, at a quarter of the resolution
    # Only `AttentionSegmenter` has these. Its other maps are of teeth of every kind.
    kind_logits: Tensor | None = None  # (4), in the order of KINDS, at a quarter of the resolution
    shown_logit: Tensor | None = None  # Whether the film shows the patient here, at an eighth


class Segmenter(nn.Module):
    """A U-shaped ResNet-18 that knows permanent teeth only. Models of format 1 have it."""

    window = ARCH_WINDOW
    needs_exact_frame = True

    def __init__(self, widths: tuple[int, int, int] = (96, 48, 16)) -> None:
        super().__init__()
        eighth, quarter, half = widths
        self.trunk = ResNetTrunk((1, 2, 2))
        self.narrow = _convolution(256, 128, 1)
        self.place = PlaceEncoding(128)
        self.context = nn.ModuleList(
            _convolution(128, 128, 3, dilation=dilation) for dilation in _DILATIONS
        )
        self.rises = nn.ModuleList(
            [_Rise(128, 128, eighth), _Rise(eighth, 64, quarter), _Rise(quarter, 64, half)]
        )
        self.shapes = nn.Conv2d(half, 2, 1)
        self.offsets = nn.Conv2d(quarter, 2 * 4, 1)
        # Sixteen kinds of tooth, which the two sides share, and the side.
        self.coarse_kinds, self.fine_kinds = nn.Conv2d(eighth, 17, 1), nn.Conv2d(quarter, 17, 1)
        for module in self.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.momentum = 0.02  # Batches are small.
        self.to(memory_format=torch.channels_last)

    def load_imagenet(self, source: str) -> None:
        self.trunk.load_imagenet(source)

    def forward(self, views: Tensor) -> ToothMaps:
        """Takes standardised views (batch, rows, columns) through `window`."""
        return self._tooth_maps(*self._features(views))

    def probabilities(self, views: Tensor) -> Tensor:
        """Of the background and of each permanent tooth, (batch, 33, rows, columns)."""
        maps = self(views)
        permanent = 1.0 if maps.kind_logits is None else maps.kind_logits.softmax(1)[:, :1]
        numbers = maps.number_logits.softmax(1) * permanent
        teeth = maps.tooth_logit.sigmoid()[:, None] * _doubled(numbers, times=2)
        return torch.cat([1 - teeth.sum(1, keepdim=True), teeth], dim=1)

    def find_teeth(self, view: Tensor, *, thorough: bool) -> FoundTeeth:
        """The teeth in one view. A `thorough` pass also consults the mirror image."""
        views = torch.stack([view, view.flip(-1)][: 1 + thorough]).to(self.place.weight)
        *maps, shown = probabilities_of(self(views))
        return separate_teeth(*maps)._replace(shown=shown)

    def _features(self, views: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """At an eighth, a quarter and half of the resolution."""
        trunk: Any = self.trunk
        half = trunk.relu(trunk.bn1(trunk.conv1(views[..., None].permute(0, 3, 1, 2))))
        quarter = trunk.layer1(trunk.maxpool(half))
        eighth = trunk.layer2(quarter)
        eighth = self.rises[0](self._in_context(self.narrow(trunk.layer3(eighth))), eighth)
        quarter = self.rises[1](eighth, quarter)
        return eighth, quarter, self.rises[2](quarter, half)

    def _in_context(self, coarse: Tensor) -> Tensor:
        coarse = self.place(coarse)
        for layer in self.context:
            coarse = coarse + layer(coarse)
        return coarse

    def _tooth_maps(self, eighth: Tensor, quarter: Tensor, half: Tensor) -> ToothMaps:
        tooth, edge = _doubled(self.shapes(half).contiguous()).unbind(1)
        x, y = _doubled(functional.pixel_shuffle(self.offsets(quarter).contiguous(), 2)).unbind(1)
        offsets = torch.stack([x * _OFFSET_UNIT[0], y * _OFFSET_UNIT[1]], dim=1)
        kinds = _doubled(self.coarse_kinds(eighth)) + self.fine_kinds(quarter)
        return ToothMaps(2 * tooth, 2 * edge, offsets, _number_logits(kinds.contiguous()))


class AttentionSegmenter(Segmenter):
    """The shipped one, which also knows milk teeth, implants, pontics and missing jaws.

    It has finer pixels, and attention across the arch to count teeth from afar.
    """

    window = ARCH_WINDOW.resized(512)
    needs_exact_frame = False

    def __init__(self) -> None:
        super().__init__(widths=(96, 64, 32))
        self.attention = nn.Sequential(
            *(
                nn.TransformerEncoderLayer(128, 4, 256, batch_first=True, norm_first=True)
                for _ in range(2)
            )
        )
        self.kinds = nn.Conv2d(64, len(KINDS), 1)
        self.shown = nn.Conv2d(96, 1, 1)

    def _in_context(self, coarse: Tensor) -> Tensor:
        cells = super()._in_context(coarse).permute(0, 2, 3, 1)
        return self.attention(cells.flatten(1, 2)).reshape(cells.shape).permute(0, 3, 1, 2)

    def _tooth_maps(self, eighth: Tensor, quarter: Tensor, half: Tensor) -> ToothMaps:
        maps = super()._tooth_maps(eighth, quarter, half)
        return maps._replace(kind_logits=self.kinds(quarter), shown_logit=self.shown(eighth)[:, 0])


def probabilities_of(maps: ToothMaps) -> list[Any]:
    """The arguments of `separate_teeth`, and then where the film shows the patient.

    A second view is the mirror image, so its sides are swapped back.
    """
    offsets, numbers = maps.offsets.clone(), maps.number_logits.softmax(1)
    offsets[1:, 0] *= -1
    numbers[1:] = numbers[1:].unflatten(1, (2, 16)).flip(2).flatten(1, 2)
    every = [maps.tooth_logit.sigmoid(), maps.edge_logit.sigmoid(), offsets, numbers]
    if maps.kind_logits is None or maps.shown_logit is None:
        return [*map(_averaged, every), None, None]
    return list(map(_averaged, [*every, maps.kind_logits.softmax(1), maps.shown_logit.sigmoid()]))


def _averaged(maps: Tensor) -> Array:
    """The mean of a view's maps and, if there are any, those of its mirror image."""
    return (maps[0] if len(maps) == 1 else (maps[0] + maps[1].flip(-1)) / 2).cpu().numpy()


def _convolution(
    inputs: int, outputs: int, size: int = 3, dilation: tuple[int, int] = (1, 1)
) -> nn.Sequential:
    """torchvision has such a block, but takes a second to import."""
    padding = (size // 2 * dilation[0], size // 2 * dilation[1])
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, padding=padding, dilation=dilation, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class _Rise(nn.Module):
    """Doubles the resolution, and takes in the trunk's features of that size."""

    def __init__(self, below: int, beside: int, channels: int) -> None:
        super().__init__()
        self.below = nn.Conv2d(below, channels, 1, bias=False)
        self.beside = nn.Conv2d(beside, channels, 1, bias=False)
        self.merge = nn.Sequential(
            nn.BatchNorm2d(channels),
            nn.ReLU(inplace=True),
            _convolution(channels, channels),
        )

    def forward(self, below: Tensor, beside: Tensor) -> Tensor:
        return self.merge(_doubled(self.below(below)) + self.beside(beside))


def _doubled(maps: Tensor, times: int = 1) -> Tensor:
    with torch.autocast(maps.device.type, enabled=False):  # It would widen every map to 32 bits.
        return functional.interpolate(maps, scale_factor=2**times, mode="bilinear")


def _number_logits(kinds: Tensor) -> Tensor:
    upper, lower, left = kinds.split([8, 8, 1], dim=1)
    return torch.cat([upper.flip(1) - left, upper + left, lower.flip(1) - left, lower + left], 1)


class PlaceEncoding(nn.Conv2d):
    """Tells each cell of maps (batch, channels, ...) where it lies in the arch, which says much
    of its number, by a learned mix of sines and cosines.
    """

    def __init__(self, channels: int) -> None:
        super().__init__(4 * _WAVES, channels, 1)

    def forward(self, maps: Tensor) -> Tensor:
        lines = (torch.linspace(-1, 1, size, device=maps.device) for size in maps.shape[2:])
        place = torch.stack(torch.meshgrid(*lines, indexing="ij"))
        angles = torch.cat([place * (torch.pi / 2 * wave) for wave in range(1, _WAVES + 1)])
        return maps + super().forward(torch.cat([angles.sin(), angles.cos()])[None])
