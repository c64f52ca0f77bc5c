"""Turns the network's spreads into radii that hold nine true points in ten."""

from collections.abc import Sequence

import numpy as np

from foveadent.fovea.example import Example
from foveadent.fovea.inferer import FoveaInferer
from foveadent.fovea.network import FoveaNetwork

_COVERAGE = 0.9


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
