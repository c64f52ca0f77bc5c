"""The result of a search: candidates for an examiner, and never an identification."""

import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from datetime import date
from operator import attrgetter
from typing import Any

from propcache import cached_property

from foveadent.arrays import Array
from foveadent.errors import warnings_json
from foveadent.foid.describer import Description
from foveadent.foid.matching.calibration import Extent, extent_of
from foveadent.foid.matching.comparison import ScanComparison
from foveadent.foid.matching.findings import Finding, tooth_findings
from foveadent.foid.scan import Scan
from foveadent.gallery.charts.chart import Chart, composite
from foveadent.gallery.charts.match import ChartMatch, ChartShortlist
from foveadent.gallery.charts.proposal import proposed_teeth
from foveadent.gallery.charts.search import chart_of
from foveadent.gallery.model import Conclusion, PersonDetails, Phase, Record
from foveadent.gallery.people import Coverage
from foveadent.panoramic.notation import FDI_NUMBERS
from foveadent.provenance import ModelId
from foveadent.threads import side_by_side

NOT_AN_IDENTIFICATION = "These are candidates for an examiner, not an identification."


@dataclass(frozen=True)
class QueryFilm:
    """It has one of `scans` for each way in which it may lie, the likeliest first."""

    scans: tuple[Scan, ...]
    source: str = field(repr=False)
    sha256: str
    acquired: date | None = field(repr=False)


@dataclass(frozen=True)
class Query:
    """One panoramic, or one person's intraoral films. It goes by the first of them."""

    films: tuple[QueryFilm, ...]
    phase: Phase
    warnings: tuple[str, ...] = ()
    details: PersonDetails = field(default=PersonDetails(), repr=False)
    milk: tuple[int, ...] = ()  # Its milk teeth
    sides: str = ""  # What was assumed of a panoramic that has just been read

    @property
    def first(self) -> QueryFilm:
        return self.films[0]

    def chart(self, connection: sqlite3.Connection) -> Chart:
        """That of whoever it is enrolled as, or else the one that it proposes."""
        query = "SELECT person FROM records WHERE sha256 = ? AND phase = ?"
        owner = connection.execute(query, (self.first.sha256, self.phase.value)).fetchone()
        known = chart_of(connection, owner[0], self.phase) if owner else None
        own = (
            Chart(proposed_teeth(f.scans[0], self.milk), f.acquired, "the film") for f in self.films
        )
        return known or composite(own) or Chart({})


@dataclass(frozen=True, eq=False)
class RankedCandidate:
    """A person, by the best of their records. `query` is turned over if `mirrored`, and
    `conclusions` has each examiner's on this pair. `conclusion` is the latest, if they all agree.

    `discrepancies` say where sex or age speak against the pair, and `identified_as` has anyone
    else with whom an examiner has identified the candidate. A score of `threshold` would convince
    for so much of a mouth as the two share. There is none while no score can.

    `film` is the query's. Where intraoral films count together, the further pairs are in `more`.
    """

    record: Record
    convincing: bool
    mirrored: bool
    cosine: float
    comparison: ScanComparison
    query_is_later: bool
    query: Description = field(repr=False)
    scan: Scan = field(repr=False)
    pairs: tuple[Array, Array] = field(repr=False)
    threshold: float | None
    film: QueryFilm = field(repr=False)
    more: tuple["RankedCandidate", ...] = ()
    conclusion: Conclusion | None = None
    conclusions: tuple[Conclusion, ...] = ()
    discrepancies: tuple[str, ...] = field(default=(), repr=False)
    identified_as: tuple[str, ...] = field(default=(), repr=False)

    @property
    def film_pairs(self) -> tuple["RankedCandidate", ...]:
        return self, *self.more

    @cached_property
    def own_findings(self) -> list[Finding]:
        """Of this pair of films alone."""
        return tooth_findings(
            self.query.scan, self.scan, self.pairs, query_is_later=self.query_is_later
        )

    @cached_property
    def findings(self) -> list[Finding]:
        """The evidence, tooth by tooth, each from the best pair of films that shows it."""
        found: list[Finding] = []
        for pair in self.film_pairs:
            known = {each.fdi for each in found}
            found += (each for each in pair.own_findings if each.fdi not in known)
        return sorted(found, key=lambda each: FDI_NUMBERS.index(each.fdi))

    @property
    def shared_work(self) -> dict[int, list[str]]:
        """The dental work that both films are proposed to show, by tooth."""
        return {each.fdi: each.shared_work for each in self.findings if each.shared_work}

    def registered(self) -> Array:
        """The record's pixels, bent to fit the query's."""
        return self.comparison.registration.laid_over(self.scan.pixels)

    def to_json(self, *, teeth: bool = True) -> dict[str, Any]:
        summary = {
            "person": self.record.person,
            "score": round(self.comparison.score, 4),
            "convincing": self.convincing,
            "mirrored": self.mirrored,
            "incident": self.record.incident,
            "record": self.record.to_json(),
            "cosine": round(self.cosine, 4),
            "keypoints": self.comparison.keypoints,
            "extent": self.comparison.extent.value,
            "threshold": self.threshold and round(self.threshold, 4),
            "more_records": [each.record.number for each in self.more],
            "conclusion": self.conclusion and self.conclusion.verdict,
            "conclusions": [each.to_json() for each in self.conclusions],
            "discrepancies": list(self.discrepancies),
            "identified_as": list(self.identified_as),
        }
        found = self.findings if teeth else ()
        rows = [asdict(each) | {"shared_work": each.shared_work} for each in found]
        return summary | ({"teeth": rows} if teeth else {})


def work_out_findings(candidates: Iterable[RankedCandidate]) -> None:
    """Sooner than by asking for each one's in turn."""
    side_by_side(attrgetter("findings"), candidates)


@dataclass(frozen=True, eq=False)
class Shortlist:
    """`records` were searched, and `coverage` says whom that leaves out. Among so many, each
    extent has its own of the `thresholds`, which convinces whatever the others score.
    `requested` has the people who were asked for by id, wherever they rank. `by_chart` is a
    shortlist of its own, and changes no film's score or rank.
    """

    source: str = field(repr=False)
    sha256: str
    phase: Phase
    acquired: date | None = field(repr=False)
    candidates: tuple[RankedCandidate, ...]
    records: int
    thresholds: Mapping[Extent, float]
    false_match_rate: float
    warnings: tuple[str, ...] = field(repr=False)
    model: ModelId
    query: Description = field(repr=False)
    coverage: Coverage
    requested: tuple[RankedCandidate, ...] = ()
    by_chart: ChartShortlist | None = None
    sides: str = ""

    @property
    def chart_candidates(self) -> tuple[ChartMatch, ...]:
        return self.by_chart.candidates if self.by_chart else ()

    def chart_match(self, candidate: RankedCandidate) -> ChartMatch | None:
        return self.by_chart.match_of(candidate.record.key) if self.by_chart else None

    @property
    def threshold(self) -> float | None:
        """What the first candidate needs, with their lead over the rest."""
        return self.candidates[0].threshold if self.candidates else self.thresholds.get(self.extent)

    @property
    def convincing(self) -> bool:
        return any(candidate.convincing for candidate in self.candidates)

    @property
    def extent(self) -> Extent:
        return extent_of(self.query.scan)

    def explained(self) -> list[RankedCandidate]:
        """The candidates whose evidence is shown: the first three, and any that is convincing."""
        shown = [c for place, c in enumerate(self.candidates) if place < 3 or c.convincing]
        work_out_findings(shown)
        return shown

    def to_json(self) -> dict[str, Any]:
        explained = self.explained()
        return {
            "source": self.source,
            "candidates": [
                each.to_json(teeth=each in explained) | {"chart": match and match.to_json()}
                for each in self.candidates
                for match in [self.chart_match(each)]
            ],
            "by_chart": [each.to_json() for each in self.chart_candidates],
            "convincing": self.convincing,
            "extent": self.extent.value,
            "sides": self.sides,
            "threshold": self.threshold and round(self.threshold, 4),
            "false_match_rate": self.false_match_rate,
            "records": self.records,
            "coverage": self.coverage.to_json(),
            "among": self.coverage.phase.value,
            "sha256": self.sha256,
            "phase": self.phase.value,
            "attention": self.query.attention_by_name(),
            **warnings_json(self.warnings),
            "notice": NOT_AN_IDENTIFICATION,
            **self.model.to_json(),
        }
