"""How often a stranger reaches a given evidence, by how much of a mouth a comparison rests on."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import numpy as np

from foveadent.arrays import Array
from foveadent.errors import InputError
from foveadent.foid.scan import TEETH, Scan

_FEWEST_TEETH = 3  # For a quadrant to count
FALSE_MATCH_RATE = 0.002
# Fitted to the validation people's opposite sides and blurred second exposures together
SIMILARITY_WEIGHT, LOCAL_WEIGHT = 40.0, 0.4
RIVALS = 5
_FITTED_RECORDS, _FEWEST_FOR_A_LEAD = 500, 12
_FEWEST_RECORDS = 100  # A small gallery is not allowed a threshold below what was measured.
_FEWEST_IN_TAIL = 20


class Extent(StrEnum):
    """Strangers score differently in each, so each has its own threshold."""

    WHOLE = "whole"
    ONE_SIDE = "one side"
    ONE_JAW = "one jaw"
    FRAGMENT = "fragment"
    INTRAORAL = "intraoral"  # Either film is one, whatever it shows.


def extent_of(*scans: Scan) -> Extent:
    """By the quadrants in which all of `scans` have teeth. A toothless jaw adds as little as one
    that was not recovered.
    """
    if any(scan.intraoral for scan in scans):
        return Extent.INTRAORAL
    shared = np.all([scan.present[:TEETH] for scan in scans], axis=0)
    quadrants = shared.reshape(2, 2, -1).sum(2) >= _FEWEST_TEETH  # By jaw, then by side
    if quadrants.sum() != 2:
        return Extent.WHOLE if quadrants.sum() > 2 else Extent.FRAGMENT
    return Extent.ONE_JAW if quadrants.all(1).any() else Extent.ONE_SIDE


@dataclass(frozen=True)
class Tail:
    """An exponential one: a trial exceeds `level` with the chance `rate`, and that chance falls by
    e for each further `scale`.
    """

    level: float
    rate: float
    scale: float

    def __post_init__(self) -> None:
        if not (0 < self.rate < 1 and 0 < self.scale < math.inf and math.isfinite(self.level)):
            raise _impossible()

    def reach(self, trials: int, chance: float) -> float:
        """What any of so many `trials` exceeds with that `chance`."""
        return self.level + self.scale * max(math.log(trials * self.rate / chance), 0)

    def to_json(self) -> dict[str, Any]:
        return {key: float(f"{getattr(self, key):.4g}") for key in ("level", "rate", "scale")}


@dataclass(frozen=True)
class Calibration(Tail):
    """The tail of one stranger's evidence, for whole dentitions and any extent that `parts` omits.

    The evidence weighs the learned similarity and the local evidence. With a `similarity_weight`
    of 0, the tails hold for any model's weights.

    A blurred film scores low with everyone, so there are two more ways to convince, each with its
    share of the false-match rate. `lead` is the tail of a search's best stranger over the next
    five, and `local` that of the local evidence alone.
    """

    parts: Mapping[Extent, "Calibration"] = field(default_factory=dict, hash=False)
    similarity_weight: float = 0.0
    local_weight: float = 1.0
    lead: Tail | None = None
    local: Tail | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (0 <= self.similarity_weight < math.inf and 0 < self.local_weight < math.inf):
            raise _impossible()

    def evidence(self, cosine: float, local: float) -> float:
        return self.similarity_weight * max(cosine, 0) + self.local_weight * local

    def threshold(
        self,
        records: int,
        false_match_rate: float = FALSE_MATCH_RATE,
        *,
        extent: Extent = Extent.WHOLE,
        searches: int = 1,
        rivals: Sequence[float] = (),
        cosine: float | None = None,
    ) -> float:
        """The evidence that any of `records` strangers reaches in that share of as many `searches`.
        It is infinite for intraoral films until real ones have been fitted.

        It may be lower for a match with that `cosine`, and follows its `rivals`, the best first.
        """
        if not 0 < false_match_rate <= 0.05:
            cause = "The false-match rate must be above 0, and at most 0.05."
            raise InputError(cause, code="bad-false-match-rate")
        if extent is Extent.INTRAORAL and extent not in self.parts:
            return math.inf
        own, strangers = self.parts.get(extent, self), max(records * searches, _FEWEST_RECORDS)
        share = false_match_rate / (1 + bool(own.lead) + bool(own.local))
        needed = [own.reach(strangers, share)]
        if own.local and cosine is not None:
            needed.append(self.evidence(cosine, own.local.reach(strangers, share)))
        if len(rivals) < RIVALS:
            return min(needed)
        # Films of one machine, or cut alike, raise all strangers beyond those that were fitted.
        place = 1 + (RIVALS + 1) / 2  # The middle rival's
        usual = own.level + own.scale * math.log(max(records, _FEWEST_RECORDS) * own.rate / place)
        needed = [min(needed) + max(float(np.median(rivals[:RIVALS])) - usual, 0)]
        if own.lead and records >= _FEWEST_FOR_A_LEAD:
            # The best of a few lie farther apart than the best of many, as in any normal sample.
            spread = max(math.log(_FITTED_RECORDS / 3) / math.log(records / 3), 1) ** 0.5
            lead = spread * own.lead.reach(searches, share)
            needed.append(max(float(np.mean(rivals[:RIVALS])) + lead, own.level))
        return min(needed)

    def to_json(self) -> dict[str, Any]:
        def tails(of: Calibration) -> dict[str, Any]:
            more = {"lead": of.lead, "local": of.local}
            return Tail.to_json(of) | {name: tail.to_json() for name, tail in more.items() if tail}

        parts = {extent.value: tails(part) for extent, part in self.parts.items()}
        weights = {"similarity_weight": self.similarity_weight, "local_weight": self.local_weight}
        return {**tails(self), "parts": parts, **weights}


def fit_tail(values: Array, *, searches: int, trials: int) -> Tail | None:
    """Fits the best of many `searches` of so many `trials` each, by peaks over a threshold. None
    if there are too few.
    """
    count = searches // 2
    if count < _FEWEST_IN_TAIL or len(values) <= count:
        return None
    level, *tail = np.sort(values)[-count - 1 :].tolist()
    scale = float(np.mean(tail)) - level
    return Tail(level, count / searches / trials, scale) if scale > 0 else None


def _impossible() -> InputError:
    cause = "The calibration's level, rate or scale is impossible. Fit it again."
    return InputError(cause, code="bad-calibration")
