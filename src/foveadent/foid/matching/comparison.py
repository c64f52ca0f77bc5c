"""Compares two scans closely: by local features, and then tooth by tooth once registered."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from foveadent.arrays import Array
from foveadent.foid.matching.calibration import Extent, extent_of
from foveadent.foid.matching.registration import Deformation, register
from foveadent.foid.scan import TEETH, Scan
from foveadent.panoramic.notation import FDI_NUMBERS

_WINDOW = np.array([13, 26])  # Half a tooth's window, in pixels of `Scan.detail`
_LEAST_SHOWN = 0.3
_PLAY = 3  # How far a tooth may lie from where the registration puts it
_UNRELATED, _ORDINARY = 0.3, 0.4  # Correlations: of any two teeth, and of two with one number
_PRIOR_TEETH = 3  # So many ordinary ones join the mean, so that one lucky tooth proves nothing.
_FEWEST_TEETH, _BONE = 16, 8  # Bone yields about as many keypoints as that many teeth.


@dataclass(frozen=True, eq=False)
class ScanComparison:
    """`likeness` is a correlation for each of the query's 32 teeth, or NaN if it cannot be had.
    `evidence` joins that with the learned similarity, and is 0 until the two have been weighed.
    """

    keypoints: int
    likeness: Array
    registration: Deformation = field(repr=False)
    extent: Extent = Extent.WHOLE
    evidence: float = 0.0

    @property
    def local_evidence(self) -> float:
        """About 11 for a search's best stranger, and over 20 for one person. It uses no weights.

        Both terms are taken for each tooth. As sums they would favour two sharp films of full,
        regular dentitions, which share many features whoever they show.
        """
        teeth = np.count_nonzero(np.isfinite(self.likeness))
        likeness = (np.nansum(self.likeness) + _PRIOR_TEETH * _ORDINARY) / (teeth + _PRIOR_TEETH)
        return keypoint_evidence(self.keypoints, teeth) + float(30 * max(likeness - _UNRELATED, 0))

    @property
    def score(self) -> float:
        return score_of(self.evidence)


def keypoint_evidence(matches: int, teeth: int) -> float:
    return float(6 * np.sqrt(matches / (max(teeth, _FEWEST_TEETH) + _BONE)))


def score_of(evidence: float) -> float:
    """The evidence on a scale of 0 to 1. It is not a probability."""
    return float(1 - np.exp(-evidence / 15))


def compare(query: Scan, record: Scan, matches: tuple[Array, Array]) -> ScanComparison:
    """`matches` is what `match_keypoints` gave for the two scans."""
    registration = register(query, record, *matches)
    laid_over = registration.laid_over(record.detail, shrink=2)
    likeness = np.full(TEETH, np.nan)
    shown = ~np.isin(FDI_NUMBERS, list(record.out_of_view))
    for slot in np.flatnonzero(query.present[:TEETH] & shown):
        likeness[slot] = _correlation(query.detail, laid_over, query.points[slot] / 2)
    if query.intraoral or record.intraoral:
        likeness = np.array([_where_shown(query, laid_over, fdi) for fdi in FDI_NUMBERS])
    return ScanComparison(len(matches[0]), likeness, registration, extent_of(query, record))


def masked_correlation(first: Array, second: Array, mask: Array, *, play: int) -> float:
    """The best within a uint8 `mask`, when `second` may lie `play` pixels off. 0 if it is flat."""
    x, y, width, height = cv2.boundingRect(mask)
    if not width:
        return 0.0
    window = np.s_[y : y + height, x : x + width]
    area = np.pad(second, play, "edge")[y : y + height + 2 * play, x : x + width + 2 * play]
    found = cv2.matchTemplate(area, first[window], cv2.TM_CCOEFF_NORMED, mask=mask[window])
    return float(np.nan_to_num(found, posinf=0, neginf=0).max())


def _where_shown(scan: Scan, other: Array, fdi: int) -> float:
    """An intraoral film's edge cuts through teeth, so only what both films show of one counts."""
    tooth = scan.labels[::2, ::2] == fdi
    both = (scan.detail != 0) & (other != 0)
    if np.count_nonzero(tooth & both) <= max(_LEAST_SHOWN * np.count_nonzero(tooth), 100):
        return np.nan
    near = cv2.dilate(tooth.view(np.uint8), np.ones((7, 7), np.uint8)) & both
    return masked_correlation(scan.detail, other, near, play=_PLAY)


def _correlation(first: Array, second: Array, centre: Array) -> float:
    template = cv2.getRectSubPix(first, (2 * _WINDOW).tolist(), centre.tolist())
    area = cv2.getRectSubPix(second, (2 * (_WINDOW + _PLAY)).tolist(), centre.tolist())
    if min(cv2.countNonZero(each) / each.size for each in (template, area)) < 0.6:
        return np.nan
    return float(cv2.matchTemplate(area, template, cv2.TM_CCOEFF_NORMED).max())
