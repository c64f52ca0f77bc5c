"""What the queries of each condition gave: retrieval scores and intervals, as JSON and as text."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import binomtest

from foveadent.files.text_table import text_table
from foveadent.foid.evaluation import samples
from foveadent.foid.evaluation.methods import RERANKED
from foveadent.foid.matching.calibration import RIVALS, Calibration, Extent, Tail, fit_tail
from foveadent.foid.matching.findings import Finding, Observation

RANKS = (1, 5, 10, 20)
_SIMULATED = "Simulated second exposures say nothing sure about real casework."
_TITLES = {
    samples.REAL: "Real pairs",
    samples.REAL_SIDE: "Real pairs, one side",
    samples.REAL_JAW: "Real pairs, one jaw",
    samples.REAL_FRAGMENT: "Real pairs, one quadrant",
    samples.OPPOSITE_SIDES: "Opposite sides of one film",
    samples.REAL_WINDOWS: "Real pairs, windows of three teeth",
}
_SIMULATED_TITLES = {
    samples.PERIAPICAL_IN_REGION: "Simulated periapicals with their region, among panoramics",
    samples.PERIAPICAL: "Simulated periapicals, any way up and without a region, among panoramics",
    samples.BITEWINGS: "Simulated second exposures, among simulated bitewings",
    samples.AMONG_BITEWINGS: "Simulated periapicals, among simulated bitewings",
}
_MOST_RANKS = 40  # That are printed one by one


class Strangers(NamedTuple):
    """The other people whom one search compared closely, best first."""

    extent: Extent
    evidence: Sequence[float]
    local_evidence: Sequence[float]
    convincing: bool
    sources: tuple[str, ...]  # The query's, and the best stranger's

    @property
    def best(self) -> float:
        return max(self.evidence, default=0)


@dataclass
class Tally:
    records: int
    retrievals: dict[str, list[tuple[float, float]]] = field(
        default_factory=lambda: defaultdict(list)
    )
    findings: dict[str, list[bool]] = field(default_factory=lambda: defaultdict(list))
    convinced: list[bool] = field(default_factory=list)
    strangers: list[Strangers] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)  # Of the queries that have a true match
    refused: int = 0

    def add_findings(self, found: Sequence[Finding], lost: set[int], restored: set[int]) -> None:
        """Scores a true pair, in which the record's teeth `lost` and `restored` were treated."""

        def teeth(*observations: Observation) -> set[int | None]:
            return {each.record_fdi for each in found if each.observation in observations}

        gone, new = teeth(Observation.ONLY_IN_RECORD), teeth(Observation.RESTORED_IN_QUERY)
        shown = {each.record_fdi for each in found} - teeth(Observation.OUT_OF_VIEW)
        outcomes = {
            "pairs_with_a_false_restoration_only_in_the_record": [
                bool(teeth(Observation.RESTORED_IN_RECORD))
            ],
            "pairs_with_a_false_restoration_only_in_the_query": [bool(new - restored)],
            "pairs_with_a_false_tooth_only_in_the_record": [bool(gone - lost)],
            "new_restorations_found": [fdi in new for fdi in restored & shown],
            "extractions_found": [fdi in gone for fdi in lost & shown],
        }
        for name, outcome in outcomes.items():
            self.findings[name] += outcome

    def to_json(self) -> dict[str, Any]:
        closest = max(self.strangers, key=lambda search: search.best, default=None)
        return {
            "records": self.records,
            "queries": len(next(iter(self.retrievals.values()), [])),
            "refused": self.refused,
            "methods": {name: summarise(results) for name, results in self.retrievals.items()},
            "ranks": [
                {"source": source, "rank": int(rank) if rank < math.inf else None}
                for source, (rank, _) in zip(
                    self.sources, self.retrievals.get(RERANKED, ()), strict=False
                )
            ],
            "true_matches_convincing": share(self.convinced),
            "strangers_convincing": share([search.convincing for search in self.strangers]),
            "best_stranger_evidence": closest and closest.best,
            "best_stranger": closest and list(closest.sources),
            "findings": {name: share(outcomes) for name, outcomes in self.findings.items()},
        }


def fit_extents(tallies: Sequence[Tally], scored_by: Calibration | None) -> Calibration | None:
    """A tail for each extent that has searches enough. None if whole dentitions have too few.

    The searches were `scored_by` a calibration. Without it, the local evidence alone is fitted.
    """
    panoramic = (extent for extent in Extent if extent is not Extent.INTRAORAL)
    tails: dict[Extent, Calibration] = {
        e: tail for e in panoramic if (tail := fit_extent(tallies, e, local=not scored_by))
    }
    if not (whole := tails.pop(Extent.WHOLE, None)) or not scored_by:
        return whole and replace(whole, parts=tails)
    weights = scored_by.similarity_weight, scored_by.local_weight
    return replace(whole, parts=tails, similarity_weight=weights[0], local_weight=weights[1])


def fit_extent(
    tallies: Sequence[Tally], extent: Extent, *, local: bool = False
) -> Calibration | None:
    """An intraoral film is convincing by its evidence alone."""
    searches = [each for tally in tallies for each in tally.strangers if each.extent is extent]

    def tail(values: Iterable[float], trials: int) -> Tail | None:
        return fit_tail(np.fromiter(values, float), searches=len(searches), trials=trials)

    records = max((tally.records for tally in tallies), default=0)
    joint = tail((each for search in searches for each in search.evidence), records)
    alone = tail((each for search in searches for each in search.local_evidence), records)
    if not (own := alone if local else joint):
        return None
    fitted = Calibration(own.level, own.rate, own.scale)
    if extent is Extent.INTRAORAL:
        return fitted
    scores = (sorted(s.local_evidence if local else s.evidence, reverse=True) for s in searches)
    lead = tail((best - fmean(rest[:RIVALS]) for best, *rest in scores if rest[RIVALS - 1 :]), 1)
    return replace(fitted, lead=lead, local=None if local else alone)


def retrieval(truth: Hashable, order: Sequence[Hashable]) -> tuple[float, float]:
    """The true person's rank among people, and the average precision among records.

    `order` has each record's person, best first. It is empty for a query that was refused.
    """
    places = np.flatnonzero([person == truth for person in order])
    if not len(places):
        return math.inf, 0.0
    precision = np.arange(1, len(places) + 1) / (places + 1)
    return len(set(order[: places[0]])) + 1, float(precision.mean())


def summarise(results: Sequence[tuple[float, float]]) -> dict[str, float]:
    ranks, precisions = np.transpose(results)
    return {f"rank_{k}": float(np.mean(ranks <= k)) for k in RANKS} | {"mAP": precisions.mean()}


def share(outcomes: Sequence[bool]) -> dict[str, Any]:
    """With its exact (Clopper-Pearson) 95% interval."""
    count, total = int(np.sum(outcomes)), len(outcomes)
    low, high = binomtest(count, total).proportion_ci() if total else (0, 1)
    return {"count": count, "of": total, "interval": [float(low), float(high)]}


def identity_tables(scores: dict[str, Any]) -> str:
    lines = [f"Gallery: {scores['records']} records."]
    lines += [f"Not enrolled: {film['source']}. {film['error']}" for film in scores["not_enrolled"]]
    for name, condition in scores["conditions"].items():
        title = (_TITLES | _SIMULATED_TITLES).get(name, f"Simulated second exposures, {name}")
        counts = f"{condition['queries']} queries, {condition['refused']} refused"
        lines += ["", f"{title}: {counts}", "", *_table(condition["methods"])]
        if name in _TITLES and 0 < len(condition["ranks"]) <= _MOST_RANKS:
            for source, own in groupby(condition["ranks"], lambda each: each["source"]):
                lines.append(f"Ranks of {source}: {', '.join(str(e['rank'] or '-') for e in own)}")
        shares = {
            "Convincing, true matches": condition["true_matches_convincing"],
            "Convincing, strangers": condition["strangers_convincing"],
            **{what.replace("_", " ").capitalize(): s for what, s in condition["findings"].items()},
        }
        lines += [f"{what}: {_share_words(share)}" for what, share in shares.items() if share["of"]]
    simulated = set(scores["conditions"]) - set(_TITLES)
    return "\n".join(lines + (["", _SIMULATED] if simulated else []))


def _share_words(share: dict[str, Any]) -> str:
    low, high = share["interval"]
    return f"{share['count']} of {share['of']} (95% interval {low:.1%} to {high:.1%})"


def _table(methods: dict[str, dict[str, float]]) -> list[str]:
    if not methods:
        return []
    rows = [["Method", *(f"Rank-{k}" for k in RANKS), "mAP"]]
    rows += [[name, *(f"{value:.1%}" for value in row.values())] for name, row in methods.items()]
    return [text_table(rows, markdown=True), ""]
