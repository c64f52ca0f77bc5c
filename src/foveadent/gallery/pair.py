"""All that is known of one pair, for a reconciliation board."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from pathlib import PureWindowsPath
from typing import NamedTuple

from foveadent.errors import without
from foveadent.foid.ranking import DamagedRecordError
from foveadent.foid.scan import Scan
from foveadent.gallery import evidence
from foveadent.gallery.casework import details
from foveadent.gallery.casework.conclusions import (
    Conclusions,
    keys_of_image,
    outcome,
    pair_warnings,
    read_conclusions,
)
from foveadent.gallery.casework.fragments import Link, read_links
from foveadent.gallery.charts.chart import Chart
from foveadent.gallery.charts.match import ChartMatch
from foveadent.gallery.charts.search import ChartSearch, chart_of
from foveadent.gallery.database import Database
from foveadent.gallery.features import StoredRecords, damage
from foveadent.gallery.model import (
    Conclusion,
    Evidence,
    Pair,
    Person,
    PersonDetails,
    PersonKey,
    Phase,
    Record,
)
from foveadent.gallery.people import Coverage, coverage
from foveadent.gallery.rows import find_person
from foveadent.gallery.shortlist import Query, QueryFilm, RankedCandidate, Shortlist


class Film(NamedTuple):
    source: str
    sha256: str
    acquired: date | None
    scan: Scan


def films_of(connection: sqlite3.Connection, records: Sequence[Record]) -> Iterator[Film]:
    """Those that are not damaged."""
    for record in records:
        with suppress(DamagedRecordError):
            yield _film(record, StoredRecords(connection).scan(record.number))


@dataclass(frozen=True)
class PairEvidence:
    """`candidate` is `person` in the search `shortlist`, by the best pair of their films. Both are
    None if one of the two has no film.

    `remains` is None for an image that is not enrolled. `conclusions` has withdrawn ones too, and
    `evidence` is what a conclusion would now rest on. `discrepancies` are those of sex and age.
    """

    person: Person
    remains: Person | None
    shortlist: Shortlist | None
    candidate: RankedCandidate | None
    conclusions: tuple[Conclusion, ...]
    warnings: tuple[str, ...] = field(repr=False)
    evidence: tuple[Evidence, ...]
    coverage: Coverage
    discrepancies: tuple[str, ...] = field(repr=False)
    links: tuple[Link, ...] = field(repr=False)
    remains_name: str = field(repr=False)  # Their id, or the image's file name
    films: Mapping[Phase, Film | None]  # The two that match best, or else each side's latest
    charts: Mapping[Phase, Chart | None]
    chart_match: ChartMatch | None

    @property
    def sides(self) -> dict[Phase, Person | None]:
        return {Phase.ANTE_MORTEM: self.person, Phase.POST_MORTEM: self.remains}

    @property
    def outcome(self) -> str:
        return outcome(self.current)

    @property
    def current(self) -> list[Conclusion]:
        return [each for each in self.conclusions if each.is_current]

    @property
    def rank(self) -> int | None:
        """None if the person is not on the shortlist."""
        keys = [each.record.key for each in self._candidates]
        return keys.index(self.person.key) + 1 if self.person.key in keys else None

    @property
    def rival(self) -> RankedCandidate | None:
        """The best of everyone else."""
        return next((c for c in self._candidates if c.record.key != self.person.key), None)

    @property
    def _candidates(self) -> Sequence[RankedCandidate]:
        return self.shortlist.candidates if self.shortlist else ()


def pair_evidence(
    database: Database,
    person: Person,
    remains: Person | None,
    shortlists: Sequence[Shortlist],
    query: Query | None = None,
    examiner: str = "",
) -> PairEvidence:
    """`shortlists` are of the remains' films, each with `person` as its one requested candidate.

    `remains` is None for the image of the `query`. The `examiner`'s own verdict is shown.
    """
    image_sha256 = query.first.sha256 if query else ""
    shortlist, candidate = max(
        ((each, found) for each in shortlists for found in each.requested),
        key=lambda best: (best[1].convincing, best[1].comparison.score),
        default=(None, None),
    )
    with database.reading() as connection:
        keys = [remains.key] if remains else keys_of_image(connection, image_sha256)
        key = next((each for each in keys if each.incident == person.incident), keys[0])
        numbers = [find_person(connection, *k) for k in (person.key, key) if k.incident is not None]
        items = evidence.of_pair(connection, numbers, Phase.POST_MORTEM, image_sha256)
        every = read_conclusions(connection, examiner)
        links = read_links(connection, numbers[-1])
        reach = coverage(connection, Phase.ANTE_MORTEM, person.incident)
        found = details.between(connection, *numbers[::-1]) if numbers[1:] else ()
        before = chart_of(connection, numbers[0], Phase.ANTE_MORTEM)
        after = (
            query.chart(connection)
            if query
            else chart_of(connection, numbers[1], Phase.POST_MORTEM)
        )
        match = _chart_match(connection, person, remains, after)
        films = dict(zip(Phase, _films(connection, person, remains, query), strict=True))
    if shortlist and candidate:
        detail = f"record {candidate.record.number}; score {candidate.comparison.score:.3f}"
        about = {"sha256": shortlist.sha256, "model": shortlist.model}
        database.audit("compare", detail, record=candidate.record.number, **about)
        reach, found = shortlist.coverage, candidate.discrepancies
        best = (
            _film(candidate.record, candidate.scan),
            _film(candidate.film, candidate.film.scans[0]),
        )
        films = dict(zip(Phase, best, strict=True))
    own = tuple(c for c in every if c.pair.person == person.key and c.pair.remains in keys)
    same_body = [PersonKey(each.remains, key.incident) for each in links]
    warnings = (
        *pair_warnings([each for each in own if each.is_current]),
        *Conclusions(every).second_identities(Pair(key, person.key), same_body),
        *without(shortlist.warnings if shortlist else (), *_SAID_OTHERWISE),
        *(damage(each) for each in person.records if shortlists and not candidate),
    )
    name = PureWindowsPath(query.first.source).name if query else key.id
    known = tuple(sorted(items)), reach, found, links, name, films
    charts = {Phase.ANTE_MORTEM: before, Phase.POST_MORTEM: after}
    return PairEvidence(person, remains, shortlist, candidate, own, warnings, *known, charts, match)


def _films(
    connection: sqlite3.Connection, person: Person, remains: Person | None, query: Query | None
) -> Iterator[Film | None]:
    for phase, who in zip(Phase, (person, remains), strict=True):
        image = _film(query.first, query.first.scans[0]) if query else None
        yield next(films_of(connection, who.records_of(phase)[::-1]), None) if who else image


def _film(known: Record | QueryFilm, scan: Scan) -> Film:
    return Film(known.source, known.sha256, known.acquired, scan)


def _chart_match(
    connection: sqlite3.Connection, person: Person, remains: Person | None, chart: Chart | None
) -> ChartMatch | None:
    if chart is None:
        return None
    details = remains.details if remains else PersonDetails()
    search = ChartSearch(connection, person.incident)
    found = search.shortlist(chart, Phase.POST_MORTEM, details, 0, requested=[person.key])
    return found.match_of(person.key)


# A search words these for its convincing candidates, and a pair's report for its own pair.
_SAID_OTHERWISE = (
    "examiners-disagree",
    "review-due",
    "second-identity",
    "details-conflict",
    "mirrored-match",
    "dates-conflict",
    "unexplained-change",
    "not-searched",
)
