"""Ranks people tooth by tooth, where the query or the records are intraoral films."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from foveadent.arrays import Array
from foveadent.foid.describer import Description
from foveadent.foid.intraoral.comparison import ToothMatch, match_teeth
from foveadent.foid.intraoral.pairing import pair_teeth
from foveadent.foid.matching.calibration import Extent
from foveadent.foid.matching.comparison import ScanComparison
from foveadent.foid.matching.index import Index
from foveadent.foid.matching.registration import register
from foveadent.foid.ranking import DamagedRecordError, RecordMatch, Records
from foveadent.foid.scan import TEETH

_SHORTLIST, _SHORTEST = 60, 15  # People. Each further film makes the vectors surer.
# While nobody has this evidence, which few strangers reach, the shortlist grows that many times.
_STANDS_OUT, _LONGER = 24.0, 4
_RECORDS = 600  # That are looked up for their people
_MOST_PAIRS = 20  # For one person
_CLOSE_FIT = 0.15  # Another way of laying the film is compared too, if its vectors fit so nearly.
_UNLIKELY_WAY = 0.08  # In the vectors' fit. Most films are neither mirrored nor misread.
_UNLIKELY_ODDS = 0.7
# These put odds on the scale of two panoramics' evidence, where strangers reach each as rarely.
_EVEN, _SLOPE = 18.0, 0.8


class Way(NamedTuple):
    """One of the ways in which the query's `film` may lie. `doubts` makes it less likely."""

    film: int
    mirrored: bool
    doubts: int
    description: Description


class _Pair(NamedTuple):
    key: int
    way: Way
    teeth: list[ToothMatch]

    @property
    def odds(self) -> float:
        return sum(tooth.odds for tooth in self.teeth) - _UNLIKELY_ODDS * self.way.doubts


def rank_by_tooth(
    ways: Sequence[Way], index: Index, records: Records, *, people: int
) -> list[RecordMatch]:
    """One match for each person on the shortlist, best first."""
    pairings = [pair_teeth(way.description.embedding, index.vectors) for way in ways]
    fits = np.array([p.fit - _UNLIKELY_WAY * w.doubts for w, p in zip(ways, pairings, strict=True)])
    films = np.array([way.film for way in ways])
    best = np.array([fits[films == film].max(0) for film in range(films.max() + 1)])
    rows_of: dict[Hashable, list[int]] = defaultdict(list)
    for row in np.argsort(-_together(best), kind="stable")[: max(_RECORDS, 2 * people)].tolist():
        if np.isfinite(best[:, row]).any():
            rows_of[records.person(int(index.keys[row]))].append(row)
    promising = sorted(rows_of.values(), key=lambda rows: -_together(best[:, rows].ravel()))

    def closely(film: int, row: int) -> _Pair | None:
        key, found = int(index.keys[row]), []
        with suppress(DamagedRecordError):
            for n in np.flatnonzero(
                (films == film) & (fits[:, row] > best[film, row] - _CLOSE_FIT)
            ):
                paired = pairings[n].partners[row], pairings[n].cosines[row]
                teeth = match_teeth(ways[n].description.scan, records.scan(key), *paired)
                found += [_Pair(key, ways[n], teeth)] if teeth else []
        return max(found, key=lambda pair: pair.odds, default=None)

    matches: list[RecordMatch] = []
    usual = max(_SHORTLIST // len(best), _SHORTEST)
    for place, rows in enumerate(promising[: max(people, _LONGER * usual)]):
        if place >= max(people, usual) and any(each.evidence > _STANDS_OUT for each in matches):
            break
        own = best[:, rows]
        order = np.column_stack(np.unravel_index(np.argsort(-own, axis=None), own.shape))
        tried = [
            closely(film, rows[n]) for film, n in order[:_MOST_PAIRS] if np.isfinite(own[film, n])
        ]
        if pairs := sorted(filter(None, tried), key=lambda pair: -pair.odds):
            matches.append(_counted_together(pairs, records))
    return sorted(matches, key=lambda match: -match.evidence)


def _together(fits: Array) -> Array:
    """Along the first axis: the best, and whatever the others add. They may show other teeth."""
    return np.asarray(fits.clip(0).sum(0) + fits.max(0).clip(max=0))


def _counted_together(pairs: Sequence[_Pair], records: Records) -> RecordMatch:
    """A tooth that several films show counts once. Many films give a stranger many chances."""
    odds, counted, seen = -math.log(len(pairs)), list[_Pair](), set[tuple[object, ...]]()
    for pair in pairs:
        places = [_places(pair, tooth) for tooth in pair.teeth]
        new = sum(map(seen.isdisjoint, places)) / len(places)
        if not counted or pair.odds * new > 0:
            odds += pair.odds * new
            counted.append(pair)
            seen.update(*places)
    evidence = float(np.logaddexp(0, (_EVEN + _SLOPE * odds) / 3) * 3)
    best, *more = (_match(pair, records, evidence) for pair in counted)
    return replace(best, more=tuple(more))


def _places(pair: _Pair, tooth: ToothMatch) -> list[tuple[object, ...]]:
    return [("record", tooth.partner), ("query", pair.way.film, pair.way.mirrored, tooth.slot)]


def _match(pair: _Pair, records: Records, evidence: float) -> RecordMatch:
    query, teeth = pair.way.description, pair.teeth
    # A tooth that has changed is laid anywhere, and would bend the others.
    sure = [tooth for tooth in teeth if tooth.odds > 0] or teeth
    places = np.concatenate([t.here for t in sure]), np.concatenate([t.there for t in sure])
    likeness = np.full(TEETH, np.nan)
    likeness[[tooth.slot for tooth in teeth]] = [tooth.correlation for tooth in teeth]
    registration = register(query.scan, records.scan(pair.key), *places)
    comparison = ScanComparison(0, likeness, registration, Extent.INTRAORAL, evidence)
    cosine = float(np.mean([tooth.cosine for tooth in teeth]))
    return RecordMatch(
        pair.key, pair.way.mirrored, cosine, places, query, comparison, pair.way.film
    )
