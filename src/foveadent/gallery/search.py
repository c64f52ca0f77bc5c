"""Searches a gallery with one query."""

import math
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from datetime import date

from foveadent.errors import InputError, Message, listed
from foveadent.foid.describer import NO_INTRAORAL_MODEL, Describer
from foveadent.foid.matching.calibration import FALSE_MATCH_RATE, Extent
from foveadent.foid.matching.comparison import score_of
from foveadent.foid.matching.index import Index
from foveadent.foid.ranking import DamagedRecordError, RecordMatch
from foveadent.foid.search import Judge, search, ways_of
from foveadent.foid.tooth_ranking import Way
from foveadent.gallery.annotation import Annotator
from foveadent.gallery.charts.search import ChartSearch
from foveadent.gallery.database import Database
from foveadent.gallery.features import IndexCache, StoredRecords, damage, require_weights
from foveadent.gallery.model import Phase, Record
from foveadent.gallery.people import coverage, read_record
from foveadent.gallery.rows import incident_name
from foveadent.gallery.shortlist import Query, RankedCandidate, Shortlist, work_out_findings
from foveadent.gallery.trail import audit

MOST_CANDIDATES = 500


class Searcher:
    def __init__(self, database: Database, describer: Describer) -> None:
        self._database, self._describer = database, describer
        self._indexes = IndexCache(describer)

    def search(
        self,
        query: Query,
        *,
        incident: str | None,
        top: int,
        false_match_rate: float = FALSE_MATCH_RATE,
        searches: int = 1,
        narrow: bool = False,
        requested: Collection[int] = (),
        among: Phase | None = None,
        with_charts: bool = False,
    ) -> Shortlist:
        """`among` the records of a phase, by default the other one. In the query's own phase, its
        owner is left out. The rate holds over that many `searches` together.

        To `narrow` is to list someone whose sex or age does not fit only if they are convincing.
        The `requested` records are compared closely, wherever they rank.
        """
        if not 1 <= top <= MOST_CANDIDATES:
            raise InputError(f"Ask for 1 to {MOST_CANDIDATES} candidates.", code="bad-option")
        ways = ways_of(self._describer, (film.scans for film in query.films))
        with self._database.reading() as connection:
            require_weights(connection, self._describer)
            scope = among or query.phase.opposite, incident_name(connection, incident)
            index, damaged, unread = self._indexes.get(connection, *scope)
            annotator = Annotator(connection, query, scope[0])
            owners = annotator.keys if scope[0] is query.phase else []
            if owners:
                others = (
                    n for n in index.keys.tolist() if read_record(connection, n).key not in owners
                )
                index = index.part(set(others))
            charts = None
            if with_charts and scope[0] is not query.phase:
                chart = query.chart(connection)
                charts = ChartSearch(connection, scope[1], written_only=chart.proposed)
            if not (len(index.keys) or damaged or (charts and charts.charts[scope[0]])):
                where = f" of the incident {incident!r}" if incident else ""
                raise InputError(
                    f"The gallery has no {scope[0]} record{where} to search. "
                    f"{coverage(connection, *scope, but=owners).words}",
                    code="nothing-to-search",
                    remedy="Enrol some, or check the phase and the incident.",
                )
            limits = false_match_rate, searches
            run = _Run(connection, self._describer, query, ways, index, annotator, limits)
            misfits = run.annotator.misfits(index.keys.tolist()) if narrow else set()
            candidates, narrowing = run.narrowed(misfits, top)
            asked_for = run.requested(requested)
            damaged = damaged | run.stored.damaged
            faults = [damage(read_record(connection, n)) for n in sorted(damaged)]
            reach = coverage(connection, *scope, damaged, owners, unread)
        if unread:
            cause = f"{NO_INTRAORAL_MODEL.cause} {len(unread)} of the gallery's were left out."
            narrowing.append(Message(NO_INTRAORAL_MODEL.code, cause, NO_INTRAORAL_MODEL.remedy))
        by_chart = None
        if charts:
            shown, details = [each.record.key for each in candidates], annotator.query.details
            by_chart = charts.shortlist(
                chart, query.phase, details, top, narrow=narrow, requested=shown
            )
            narrowing += charts.warnings
        if faults and not candidates and not (by_chart and by_chart.candidates):
            raise DamagedRecordError(faults[0])
        warnings = *_warnings(query, candidates), *annotator.warnings(candidates), *reach.warnings
        shortlist = Shortlist(
            query.first.source,
            query.first.sha256,
            query.phase,
            query.first.acquired,
            tuple(candidates[:top]),
            len(index.keys),
            run.thresholds,
            false_match_rate,
            (*query.warnings, *faults, *narrowing, *warnings),
            self._describer.model,
            ways[0].description,
            reach,
            tuple(asked_for),
            by_chart,
            query.sides,
        )
        self._record(shortlist, [*candidates, *asked_for])
        return shortlist

    def _record(self, shortlist: Shortlist, compared: Sequence[RankedCandidate]) -> None:
        """An identification may later rest on a match that was convincing."""
        detail, number, sha256 = f"{shortlist.records} records", None, shortlist.sha256
        for first in compared[:1]:
            outcome = "convincing" if first.convincing else "not convincing"
            detail += f"; best score {first.comparison.score:.3f}, {outcome}"
            number = first.record.number
        with self._database.writing(upgrade=False) as connection:
            model = shortlist.model
            audit(connection, "search", detail, record=number, sha256=sha256, model=model)
            connection.executemany(
                "INSERT OR IGNORE INTO matches SELECT ?, number FROM records WHERE number = ?",
                ((each.film.sha256, each.record.number) for each in compared if each.convincing),
            )


class _Run:
    """One query against parts of an index, within one transaction. The `limits` are the
    false-match rate, and the number of searches for which it holds.
    """

    def __init__(
        self,
        connection: sqlite3.Connection,
        describer: Describer,
        query: Query,
        ways: Sequence[Way],
        index: Index,
        annotator: Annotator,
        limits: tuple[float, int],
    ) -> None:
        self._connection, self._query, self._ways, self._index = connection, query, ways, index
        self._calibration, self._limits = describer.calibration, limits
        self.stored, self.annotator = StoredRecords(connection), annotator
        self._met: list[RecordMatch] = []
        needed = {extent: self._judge().of_any(extent) for extent in Extent}
        self.thresholds = {extent: score_of(e) for extent, e in needed.items() if e < math.inf}

    def narrowed(self, misfits: set[int], top: int) -> tuple[list[RankedCandidate], list[str]]:
        """The candidates, and a warning of what was set aside."""
        index = self._index
        if not misfits:
            return self._candidates(self._search(index, top), top), []
        parts = set(index.keys.tolist()) - misfits, misfits
        both = [self._search(index.part(each), top) for each in parts]
        fitting, others = (self._candidates(matches, top) for matches in both)
        if not fitting:
            return others, [Message("narrowed", "Nobody's sex and age fit, so all were ranked.")]
        kept = [*fitting, *(each for each in others if each.convincing)]
        cause = (
            f"Sex or age does not fit in {len(misfits)} of the {len(index.keys)} records. They "
            "were searched too, but are listed only if convincing. The best of them: "
            f"{listed(each.record.person for each in others[:3]) or 'none'}."
        )
        kept.sort(key=lambda each: (not each.convincing, -each.comparison.score))
        return kept, [Message("narrowed", cause)]

    def requested(self, records: Collection[int]) -> list[RankedCandidate]:
        """All of their people. They are judged against everyone whom this run has met."""
        if not records:
            return []
        return self._candidates(self._search(self._index.part(records), len(records)), len(records))

    def _judge(self) -> Judge:
        return Judge(self._met, self._index, self.stored, self._calibration, *self._limits)

    def _search(self, index: Index, top: int) -> list[RecordMatch]:
        found = search(self._ways, index, self.stored, people=top, calibration=self._calibration)
        self._met += found
        return found

    def _candidates(self, matches: Sequence[RecordMatch], top: int) -> list[RankedCandidate]:
        """The first `top` people, and any other who is convincing. Those come first."""
        judge, best = self._judge(), dict[int, RecordMatch]()
        for match in judge.ordered(matches):
            best.setdefault(self.stored.person(match.key), match)
        compared = (match for match in best.values() if match.comparison)
        return [
            self.annotator.annotated(self._candidate(match, judge.threshold(match)))
            for place, match in enumerate(compared)
            if place < top or judge.convinces(match)
        ]

    def _candidate(self, match: RecordMatch, threshold: float) -> RankedCandidate:
        assert match.comparison
        return RankedCandidate(
            read_record(self._connection, match.key),
            match.evidence >= threshold,
            match.mirrored,
            match.cosine,
            match.comparison,
            self._query.phase is Phase.POST_MORTEM,
            match.query,
            self.stored.scan(match.key),
            match.pairs,
            score_of(threshold) if threshold < math.inf else None,
            self._query.films[match.film],
            tuple(self._candidate(each, threshold) for each in match.more),
        )


def _warnings(query: Query, candidates: Sequence[RankedCandidate]) -> Iterator[Message]:
    if any(each.threshold is None for each in candidates):
        yield Message(
            "intraoral-not-calibrated",
            "Matches with intraoral films are ranked, but none is called convincing: the model has "
            "seen only simulated ones.",
            "Compare the first candidates by eye, or calibrate it on real pairs.",
        )
    convincing = [candidate for candidate in candidates if candidate.convincing]
    is_across = any(each.record.phase is not query.phase for each in convincing)
    if len(convincing) > 1 and is_across:
        yield Message(
            "several-convincing",
            f"{len(convincing)} people are convincing. One person may be enrolled under two ids.",
        )
    work_out_findings(convincing if is_across else ())
    for candidate in convincing:
        record, person = candidate.record, candidate.record.person
        if candidate.mirrored:
            yield Message(
                "mirrored-match",
                f"{person} matches only when mirrored: one of the two films was scanned or stored "
                "the wrong way round. Sides and tooth numbers follow the record.",
            )
        if record.sha256 == candidate.film.sha256:
            cause = f"The query is the very file that is enrolled as {person}."
            yield Message("same-radiograph", cause)
        if not is_across:
            continue
        if dates_conflict(query.phase, candidate.film.acquired, record):
            cause = f"For {person}, the ante-mortem film is dated after the post-mortem one."
            yield Message("dates-conflict", cause)
        if flagged := sum(finding.needs_review for finding in candidate.findings):
            cause = f"For {person}, time cannot explain the change in {flagged} of the teeth."
            yield Message("unexplained-change", cause)


def dates_conflict(phase: Phase, acquired: date | None, record: Record) -> bool:
    """Whether a query of that `phase` and date makes the ante-mortem film the later one."""
    if not acquired or not record.acquired or acquired == record.acquired:
        return False
    return (acquired > record.acquired) != (phase is Phase.POST_MORTEM)
