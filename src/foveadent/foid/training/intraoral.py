"""Prepares panoramics, and the first weights, for learning intraoral films."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from monai.transforms import Compose

from foveadent.errors import InputError
from foveadent.foid.cohort import Film
from foveadent.foid.describer import ToScand
from foveadent.foid.intraoral.network import IntraoralNetwork
from foveadent.foid.network import FoidNetwork
from foveadent.foid.patches import CutPatchesd
from foveadent.foid.training.views import Views, prepare_views
from foveadent.panoramic.arch import Orientation
from foveadent.panoramic.training.preparation import TeethExample, make_example
from foveadent.radiograph.transform import radiograph_of


@dataclass(frozen=True)
class Panoramics:
    """As the segmenter learns from them, and as the encoder does."""

    examples: Sequence[TeethExample]
    views: Views | None


def prepare_panoramics(films: Sequence[Film], *, to_scan: ToScand, cut: CutPatchesd) -> Panoramics:
    examples = []

    def numbered(data: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        found = to_scan(data)
        dentition, pixels = found["dentition"], radiograph_of(data["image"]).pixels
        displayed = Orientation(dentition.turns, dentition.mirrored).displayed
        pixels = displayed(np.asarray(1 - pixels if dentition.negative else pixels))
        examples.append(make_example(pixels, displayed(dentition.all_labels)))
        return found

    return Panoramics(examples, prepare_views(films, to_scan=numbered, cut=cut, augment=Compose()))


def start_training(panoramic: Any, to_scan: ToScand) -> IntraoralNetwork:
    """From the networks for panoramics."""
    if not isinstance(panoramic, FoidNetwork) or panoramic.slots == 1:
        cause = "Intraoral films need a model that keeps a vector for each key point."
        raise InputError(
            cause, code="not-in-recipe", remedy="Start from one of the recipe shipped."
        )
    network = IntraoralNetwork(panoramic.encoder)
    network.segmenter.start_from(to_scan.numberer.network.segmenter)
    return network
