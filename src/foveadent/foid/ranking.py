"""The learned similarity makes a shortlist, and the best of it are compared closely."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import Protocol

import numpy as np

from foveadent.arrays import Array
from foveadent.errors import InputError
from foveadent.foid.describer import Describer, Description
from foveadent.foid.matching.calibration import Calibration
from foveadent.foid.matching.comparison import ScanComparison, compare, keypoint_evidence
from foveadent.foid.matching.index import Index
from foveadent.foid.matching.keypoints import Keypoints, match_keypoints
from foveadent.foid.scan import OTHER_SIDE, TEETH, Scan
from foveadent.threads import side_by_side

SHORTLIST = 150
_KEY_POINT_SHORTLIST = 60  # A vector for each key point needs far fewer records to be sure of one.
_MIRRORED_SHARE = 3  # The mirrored query's shortlist is this many times shorter.
_FEWEST_COMPARED = 10
_RECORDS_A_PERSON = 3


class DamagedRecordError(InputError):
    """What is stored of one record cannot be read. A search goes on without it."""

    code = "damaged-record"


class Records(Protocol):
    """What a search needs to know of the records in an `Index`, by key."""

    def person(self, key: int) -> Hashable: ...

    def keypoints(self, key: int) -> Keypoints: ...

    def scan(self, key: int) -> Scan: ...


@dataclass(frozen=True, eq=False)
class RecordMatch:
    """One record against the `query`, which was turned over if `mirrored`. `cosine` is their
    learned similarity.

    Intraoral films count together. Then this is the best pair, of the query's `film` of that
    number, and its evidence includes that of the person's other pairs, which are in `more`.
    """

    key: int
    mirrored: bool
    cosine: float
    pairs: tuple[Array, Array]
    query: Description = field(repr=False)
    comparison: ScanComparison | None = None
    film: int = 0
    more: tuple["RecordMatch", ...] = ()

    @property
    def evidence(self) -> float:
        """Never more than 0 until the two have been compared closely."""
        return self.comparison.evidence if self.comparison else -1 / (1 + len(self.pairs[0]))


def both_ways(describer: Describer, scan: Scan) -> tuple[Description, Description]:
    """The scan as it is, and turned over, since pixels cannot tell which side is which."""
    given = describer.describe(scan)
    if describer.network.slots == 1:
        return given, describer.describe(scan.mirrored())
    # Both sides' patches face one way, so turning the film over only swaps them.
    embedding = given.embedding.reshape(len(OTHER_SIDE), -1)[OTHER_SIDE].ravel()
    return given, Description(scan.mirrored(), embedding, given.attention[OTHER_SIDE])


def rank(
    query: tuple[Description, Description],
    index: Index,
    records: Records,
    *,
    people: int,
    calibration: Calibration,
) -> list[RecordMatch]:
    """The shortlist, best first. At least `people` people in it have been compared closely."""
    length = max(SHORTLIST if index.slots == 1 else _KEY_POINT_SHORTLIST, 3 * people)
    keys, cosines = index.search(np.stack([way.embedding for way in query]), length)
    ours, shortlist = side_by_side(attrgetter("keypoints"), query), []
    for way, count in enumerate((length, length // _MIRRORED_SHARE)):
        for key, cosine in zip(keys[way, :count].tolist(), cosines[way].tolist(), strict=False):
            with suppress(DamagedRecordError):
                shortlist.append((key, way, cosine, records.keypoints(key)))

    def matched(entry: tuple[int, int, float, Keypoints]) -> RecordMatch:
        key, way, cosine, theirs = entry
        return RecordMatch(key, bool(way), cosine, match_keypoints(ours[way], theirs), query[way])

    return compare_best(side_by_side(matched, shortlist), records, people, calibration)


def compare_best(
    matches: list[RecordMatch], records: Records, people: int, calibration: Calibration
) -> list[RecordMatch]:
    """Orders `matches`, and compares the first `people` people, and at least ten, closely."""

    def promise(match: RecordMatch) -> tuple[float, float]:
        local = keypoint_evidence(len(match.pairs[0]), int(match.query.scan.present[:TEETH].sum()))
        return calibration.evidence(match.cosine, local), match.cosine

    matches = sorted(matches, key=promise, reverse=True)
    compared: dict[Hashable, int] = {}
    scans: dict[int, Scan] = {}
    for place, match in enumerate(matches):
        person = records.person(match.key)
        if person not in compared and len(compared) >= max(people, _FEWEST_COMPARED):
            break
        if compared.get(person, 0) < _RECORDS_A_PERSON:
            with suppress(DamagedRecordError):
                scans[place] = records.scan(match.key)
                compared[person] = compared.get(person, 0) + 1

    def closely(place: int) -> RecordMatch:
        match = matches[place]
        close = compare(match.query.scan, scans[place], match.pairs)
        evidence = calibration.evidence(match.cosine, close.local_evidence)
        return replace(match, comparison=replace(close, evidence=evidence))

    for place, match in zip(scans, side_by_side(closely, scans), strict=True):
        matches[place] = match
    return sorted(matches, key=lambda match: -max(match.evidence, 0))
