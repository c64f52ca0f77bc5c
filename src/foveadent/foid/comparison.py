"""Compares two scans closely: by local features, and then tooth by tooth once registered."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from foveadent.arrays import Array
from foveadent.foid.registration import Registration, register
from foveadent.foid.scan import TEETH, Scan

_WINDOW = np.array([13, 26])  # Half a tooth's window, in pixels of `Scan.detail`
_PLAY = 3  # How far a tooth may lie from where the registration puts it
_ORDINARY = 0.5  # Strangers' teeth often correlate this well.


@dataclass(frozen=True, eq=False)
class Comparison:
    """`likeness` is a correlation for each of the query's 32 teeth, or NaN if it cannot be had."""

    keypoints: int
    likeness: Array
    registration: Registration = field(repr=False)

    @property
    def evidence(self) -> float:
        """About 5 for strangers, and above 10 for one person. No weights enter into it.

        A tooth that differs takes nothing away, since a dentist may have changed it.
        """
        return float(np.sqrt(self.keypoints) + np.nansum((self.likeness - _ORDINARY).clip(0)))

    @property
    def score(self) -> float:
        return score_of(self.evidence)


def score_of(evidence: float) -> float:
    """The evidence on a scale of 0 to 1. It is not a probability."""
    return float(1 - np.exp(-evidence / 10))


def compare(query: Scan, record: Scan, matches: tuple[Array, Array]) -> Comparison:
    """`matches` is what `match_keypoints` gave for the two scans."""
    registration = register(query, record, *matches)
    laid_over = cv2.remap(record.detail, registration.field(shrink=2), None, cv2.INTER_LINEAR)  # type: ignore[call-overload]
    likeness = np.full(TEETH, np.nan)
    for slot in np.flatnonzero(query.present[:TEETH]):
        likeness[slot] = _correlation(query.detail, laid_over, query.points[slot] / 2)
    return Comparison(len(matches[0]), likeness, registration)


def _correlation(first: Array, second: Array, centre: Array) -> float:
    template = cv2.getRectSubPix(first, (2 * _WINDOW).tolist(), centre.tolist())
    area = cv2.getRectSubPix(second, (2 * (_WINDOW + _PLAY)).tolist(), centre.tolist())
    if min(np.mean(template != 0), np.mean(area != 0)) < 0.6:
        return np.nan
    return float(cv2.matchTemplate(area, template, cv2.TM_CCOEFF_NORMED).max())
