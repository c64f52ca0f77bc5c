"""The network that looks at an intraoral film: which way up it is, and its teeth."""

from typing import NamedTuple

from torch import Tensor, nn

from foveadent.panoramic.networks.segmenter import AttentionSegmenter, ToothMaps

SIDE = 96  # A film of any shape is squeezed into this square.
OTHER_SUBJECT = 4  # The classes before it count the quarter turns that made an upright view.
USUAL_REACH = 17.0  # From a film's centre to its edges, in the arch's plane
_CENTROID_UNIT = 8.0


class FilmMaps(NamedTuple):
    """Shapes start with the batch. All but the two logits hold only for an upright positive."""

    teeth: ToothMaps
    class_logits: Tensor  # (5)
    negative_logit: Tensor
    axes: Tensor  # (2, 2): from a view, which runs from -1 to 1, to the arch's plane
    # (2), at a quarter of the resolution: in that plane, the way to the centroid of the pixel's
    # whole tooth. A bitewing leaves out the roots, so this is not the centroid of what it shows.
    to_centroid: Tensor


class FilmSegmenter(AttentionSegmenter):
    def __init__(self) -> None:
        super().__init__()
        self.whole_film = nn.Sequential(
            nn.AdaptiveAvgPool2d(4),
            nn.Flatten(),
            nn.Linear(96 * 16, 192),
            nn.LayerNorm(192),
            nn.GELU(),
        )
        self.classifier, self.axes = nn.Linear(192, OTHER_SUBJECT + 2), nn.Linear(192, 4)
        self.to_centroid = nn.Conv2d(64, 2, 1)
        for layer in (self.axes, self.to_centroid):
            nn.init.zeros_(layer.weight)
            nn.init.zeros_(layer.bias)  # type: ignore[arg-type]

    def start_from(self, panoramic: nn.Module) -> None:
        """Takes a panoramic segmenter's weights, but not its belief in where each tooth lies."""
        shapes = {key: value.shape for key, value in self.state_dict().items()}
        fitting = {k: v for k, v in panoramic.state_dict().items() if shapes.get(k) == v.shape}
        self.load_state_dict(fitting, strict=False)
        nn.init.zeros_(self.place.weight)

    def look(self, views: Tensor) -> FilmMaps:
        """Takes standardised views (batch, `SIDE`, `SIDE`)."""
        eighth, quarter, half = self._features(views)
        whole = self.whole_film(eighth)
        logits, (across, shear, tilt, down) = self.classifier(whole), 0.2 * self.axes(whole).T
        axes = whole.new_empty(len(views), 2, 2)
        axes[:, 0, 0], axes[:, 0, 1] = across.exp(), shear
        axes[:, 1, 0], axes[:, 1, 1] = tilt, down.exp()
        return FilmMaps(
            self._tooth_maps(eighth, quarter, half),
            logits[:, :-1],
            logits[:, -1],
            USUAL_REACH * axes,
            _CENTROID_UNIT * self.to_centroid(quarter),
        )
