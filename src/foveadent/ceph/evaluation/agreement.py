"""How each measurement agrees between a model and the labels, or between two observers."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from foveadent.arrays import Array
from foveadent.ceph.analysis.definitions import read_definitions
from foveadent.ceph.analysis.measurement import Head

if TYPE_CHECKING:  # Observers need not wait for torch.
    from foveadent.ceph.evaluation.protocol import ImageResult

_LIMITS_SD = 1.96
_RESAMPLES = 2000


@dataclass(frozen=True, eq=False)
class Agreement:
    """Each array has a value for every image, which is NaN where it was not measured."""

    name: str
    unit: str
    found: Array
    truth: Array
    margins: Array

    @property
    def pairs(self) -> Array:
        """(images, 2): the model's value and the true one, where there are both."""
        pairs = np.column_stack([self.found, self.truth])
        return np.asarray(pairs[np.isfinite(pairs).all(axis=1)])

    @property
    def bias(self) -> float:
        return float(np.nanmean(self.found - self.truth))

    @property
    def limits(self) -> tuple[float, float] | None:
        """Bland and Altman's, which hold 95% of the differences."""
        if len(self.pairs) < 2:
            return None
        reach = _LIMITS_SD * float(np.nanstd(self.found - self.truth, ddof=1))
        return self.bias - reach, self.bias + reach

    @property
    def dahlberg(self) -> float:
        """The error of a single measurement, which includes any bias."""
        return float(np.sqrt(np.nanmean((self.found - self.truth) ** 2) / 2))

    @property
    def covered(self) -> Array:
        """100 where the interval holds the true value, 0 where not, and NaN without one."""
        return np.asarray(100 * np.heaviside(self.margins - abs(self.found - self.truth), 1))

    def to_json(self) -> dict[str, Any]:
        differences = self.found - self.truth
        has_margins = np.isfinite(self.covered).any()
        return {
            "unit": self.unit,
            "images": len(self.pairs),
            "absolute_error": float(np.nanmean(abs(differences))),
            "absolute_error_interval": mean_interval(abs(differences)),
            "bias": self.bias,
            "bias_interval": mean_interval(differences),
            "limits": self.limits and list(self.limits),
            "icc": icc(self.pairs),
            "median_margin": float(np.nanmedian(self.margins)) if has_margins else None,
            "inside_interval": float(np.nanmean(self.covered)) if has_margins else None,
        }


def agreements(trials: Sequence["ImageResult"]) -> list[Agreement]:
    """Of the shipped measurements that the labels allow."""
    heads = [(Head(trial.found_tracing()), Head(trial.true_tracing())) for trial in trials]
    found = []
    for name, definition in read_definitions([]).definitions.items():
        values = np.full((len(trials), 3), np.nan)
        for row, pair in zip(values, heads, strict=True):
            ours, theirs = (head.measure(definition) for head in pair)
            if ours and theirs:
                row[:] = ours.value, theirs.value, np.nan if ours.margin is None else ours.margin
        if np.isfinite(values).any():
            found.append(Agreement(name, definition.unit, *values.T))
    return found


def icc(ratings: Array) -> float | None:
    """Shrout and Fleiss's ICC(2,1): the absolute agreement of single ratings (images, raters)."""
    images, raters = ratings.shape
    if images < 2:
        return None
    by_image, by_rater = ratings.mean(axis=1, keepdims=True), ratings.mean(axis=0)
    between_images, between_raters = raters * by_image.var(ddof=1), images * by_rater.var(ddof=1)
    residuals = ratings - by_image - by_rater + ratings.mean()
    error = (residuals**2).sum() / ((images - 1) * (raters - 1))
    total = between_images + (raters - 1) * error + raters * (between_raters - error) / images
    return float((between_images - error) / total) if total > 1e-12 else None


def mean_interval(values: Array) -> list[float] | None:
    """The 95% interval of the mean of the finite `values`, which have a row for each image.

    Images are resampled whole, since an image's points err together.
    """
    values = np.column_stack([values])
    finite = np.ma.masked_invalid(values[np.isfinite(values).any(axis=1)])
    if len(finite) < 2:
        return None
    sums, counts = finite.sum(axis=1).data, finite.count(axis=1)
    return _bootstrap(
        lambda drawn, axis: sums[drawn].sum(axis) / counts[drawn].sum(axis), len(finite)
    )


def interval(statistic: Callable[[Array], float | None], images: int) -> list[float] | None:
    """The same of any `statistic` of images' indices, which is None where it does not apply."""
    if images < 2:
        return None
    return _bootstrap(lambda drawn: np.float64(statistic(drawn)), images)


def _bootstrap(statistic: Callable[..., Any], images: int) -> list[float] | None:
    """Percentiles of the resamples where it is not NaN. Given `axis`, it takes all at once."""
    from scipy import stats  # Slow to import

    with warnings.catch_warnings(action="ignore", category=stats.DegenerateDataWarning):
        values = stats.bootstrap(
            (np.arange(images),), statistic, n_resamples=_RESAMPLES, method="percentile", rng=0
        ).bootstrap_distribution
    return np.nanpercentile(values, [2.5, 97.5]).tolist() if np.isfinite(values).any() else None
