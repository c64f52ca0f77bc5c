"""The statistics that training leaves beside the weights: radii, and the range of activations."""

from collections.abc import Sequence

import numpy as np
import torch

from foveadent.fovea.example import Example
from foveadent.fovea.glimpse import standardised, take_glimpse
from foveadent.fovea.inferer import FoveaInferer
from foveadent.fovea.network import FoveaNetwork

_COVERAGE = 0.9
_PEAK_GLIMPSES = 256


def calibrate(network: FoveaNetwork, inferer: FoveaInferer, held_out: Sequence[Example]) -> float:
    """Split conformal calibration on images that were not trained on.

    Returns their mean radial error in shape units.
    """
    errors, spreads = [], []
    for example in held_out:
        refined = inferer.search(example.pyramid, network)[1]
        errors.append(np.linalg.norm(refined.points - example.points, axis=1) / refined.scale)
        spreads.append(refined.spreads)
    ratios = np.divide(errors, spreads)
    ratios = np.sort(ratios[np.isfinite(ratios)])
    rank = min(int(np.ceil((len(ratios) + 1) * _COVERAGE)), len(ratios))
    network.radius_factor.fill_(ratios[rank - 1])
    network.usual_spread.fill_(float(np.median(spreads)))
    return float(np.nanmean(errors))


def measure_peaks(network: FoveaNetwork, examples: Sequence[Example]) -> None:
    """Lets the refiner run in integers, by showing it glimpses of some labelled points."""
    labelled = np.argwhere([np.isfinite(example.points[:, 0]) for example in examples])
    glimpses = []
    for image, landmark in np.random.default_rng(0).permutation(labelled)[:_PEAK_GLIMPSES]:
        pyramid, points, axes = examples[image]
        glimpses.append(take_glimpse(pyramid, points[landmark], axes, network.refiner.steps))
    standard = torch.from_numpy(standardised(np.stack(glimpses)))
    network.refiner.measure_peaks(standard.to(network.shape_mean))
