"""The two networks for intraoral films, which a FoID bundle keeps in a file of their own."""

import copy
from pathlib import Path

from torch import Tensor, nn
from torch.nn import functional

from foveadent.foid.intraoral.segmenter import FilmSegmenter
from foveadent.foid.network import PatchEncoder, local_mean

WEIGHTS = Path("models", "intraoral.pt")


class IntraoralNetwork(nn.Module):
    """The `encoder` has the shape of the `panoramic` one, and learns to give a tooth on an
    intraoral film the vector that the other gives it on a panoramic.
    """

    def __init__(self, panoramic: PatchEncoder) -> None:
        super().__init__()
        self.segmenter, self.encoder = FilmSegmenter(), copy.deepcopy(panoramic)

    def forward(self, patches: Tensor) -> Tensor:
        """Takes (n, rows, columns), which are 0 beyond the film, to unit vectors."""
        shown = (patches[:, None] > 0).float()
        weight = local_mean(shown).clamp(min=1e-3)
        # As for a panoramic, but the film's edge must not pass for anatomy.
        detail = (patches[:, None] - local_mean(patches[:, None]) / weight) * shown
        even = detail / (local_mean(detail.abs()) / weight + 0.02)
        return functional.normalize(self.encoder.head(self.encoder.trunk(even)[0]))
