"""Ranks records of any kind for a query of any kind, and judges which matches convince."""

import math
from collections.abc import Hashable, Iterable, Sequence
from functools import partial

from foveadent.foid.describer import Describer
from foveadent.foid.matching.calibration import FALSE_MATCH_RATE, Calibration, Extent, extent_of
from foveadent.foid.matching.index import Index
from foveadent.foid.ranking import RecordMatch, Records, both_ways, rank
from foveadent.foid.scan import Scan
from foveadent.foid.tooth_ranking import Way, rank_by_tooth


def ways_of(describer: Describer, films: Iterable[Sequence[Scan]]) -> list[Way]:
    """Each film's scans, as they are and turned over."""
    return [
        Way(film, bool(mirrored), mirrored + (place > 0), description)
        for film, scans in enumerate(films)
        for place, scan in enumerate(scans)
        for mirrored, description in enumerate(both_ways(describer, scan))
    ]


def search(
    ways: Sequence[Way], index: Index, records: Records, *, people: int, calibration: Calibration
) -> list[RecordMatch]:
    """Best first. At least `people` people have been compared closely, if there are so many."""
    given, turned = ways[0].description, ways[1].description
    matches, by_tooth = [], index
    if not given.scan.intraoral:
        by_tooth = index.part(index.intraoral)
        if len(index.panoramics.keys):
            matches = rank(
                (given, turned), index.panoramics, records, people=people, calibration=calibration
            )
    if len(by_tooth.keys):
        matches += rank_by_tooth(ways, by_tooth, records, people=people)
    return sorted(matches, key=lambda match: -max(match.evidence, 0))


class Judge:
    """For one search of an `index`, of which `matches` are the best. The false-match rate holds
    over so many `searches` together.
    """

    def __init__(
        self,
        matches: Iterable[RecordMatch],
        index: Index,
        records: Records,
        calibration: Calibration,
        false_match_rate: float = FALSE_MATCH_RATE,
        searches: int = 1,
    ) -> None:
        self._index, self._records = index, records
        self._threshold = partial(
            calibration.threshold, false_match_rate=false_match_rate, searches=searches
        )
        self._best: dict[Hashable, float] = {}
        for match in sorted(matches, key=lambda each: -each.evidence):
            if match.comparison and match.comparison.extent is not Extent.INTRAORAL:
                self._best.setdefault(records.person(match.key), match.evidence)

    def threshold(self, match: RecordMatch) -> float:
        """The query's, or a higher one where the record shares less of it. It may be infinite."""
        if match.comparison is None:
            return math.inf
        person = self._records.person(match.key)
        rivals = [evidence for other, evidence in self._best.items() if other != person]
        extents = extent_of(match.query.scan), match.comparison.extent
        if Extent.INTRAORAL in extents:
            return self.of_any(Extent.INTRAORAL)
        count = len(self._index.panoramics.keys)
        return max(
            self._threshold(count, extent=e, rivals=rivals, cosine=match.cosine) for e in extents
        )

    def of_any(self, extent: Extent) -> float:
        """What convinces, whatever the other people score."""
        index = self._index if extent is Extent.INTRAORAL else self._index.panoramics
        return self._threshold(len(index.keys), extent=extent)

    def convinces(self, match: RecordMatch) -> bool:
        return match.evidence >= self.threshold(match)

    def ordered(self, matches: Iterable[RecordMatch]) -> list[RecordMatch]:
        """With those that convince first."""
        return sorted(matches, key=lambda match: not self.convinces(match))
