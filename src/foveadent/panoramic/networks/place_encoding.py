"""Tells each cell of a feature map where it lies in the arch, which says much of its number."""

import torch
from torch import Tensor, nn

_WAVES = 4


class PlaceEncoding(nn.Conv2d):
    """Adds a learned mix of sines and cosines of the place to maps (batch, channels, ...)."""

    def __init__(self, channels: int) -> None:
        super().__init__(4 * _WAVES, channels, 1)

    def forward(self, maps: Tensor) -> Tensor:
        lines = (torch.linspace(-1, 1, size, device=maps.device) for size in maps.shape[2:])
        place = torch.stack(torch.meshgrid(*lines, indexing="ij"))
        angles = torch.cat([place * (torch.pi / 2 * wave) for wave in range(1, _WAVES + 1)])
        return maps + super().forward(torch.cat([angles.sin(), angles.cos()])[None])
