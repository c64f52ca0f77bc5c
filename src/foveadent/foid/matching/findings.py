"""What differs between two registered scans, tooth by tooth, and whether time can explain it."""

from dataclasses import dataclass
from enum import StrEnum

import cv2
import numpy as np

from foveadent.arrays import Array
from foveadent.foid.dental_work import RESTORATIONS, Work, dental_work
from foveadent.foid.matching.comparison import ScanComparison, compare, masked_correlation
from foveadent.foid.matching.new_work import Added, new_work
from foveadent.foid.matching.registration import Deformation
from foveadent.foid.normalisation import in_view
from foveadent.foid.scan import IS_UPPER, TEETH, Scan
from foveadent.panoramic.notation import FDI_NUMBERS, PERMANENT

_ALIKE = 0.65  # A quarter of the teeth of a search's best strangers reach this too.
_REACH = np.array([18, 45])  # How far apart, in x and y, one tooth's two centroids may lie
_STILL_THERE = 0.5  # The correlation within a tooth's own outline, which a gap does not reach


class Observation(StrEnum):
    ALIKE = "alike"
    DIFFERENT = "different"
    ONLY_IN_QUERY = "only in the query"
    ONLY_IN_RECORD = "only in the record"
    RESTORED_IN_QUERY = "restoration only in the query"
    RESTORED_IN_RECORD = "restoration only in the record"
    APPLIANCE_IN_QUERY = "orthodontic appliance only in the query"
    APPLIANCE_IN_RECORD = "orthodontic appliance only in the record"
    PROSTHESIS_IN_QUERY = "implant or pontic only in the query"
    PROSTHESIS_IN_RECORD = "implant or pontic only in the record"
    OUT_OF_VIEW = "not shown by both"


# Teeth are lost and restorations are added. Each entry says whether the query must be the later.
_NEEDS_LATER_QUERY = {
    Observation.ONLY_IN_RECORD: True,
    Observation.RESTORED_IN_QUERY: True,
    Observation.ONLY_IN_QUERY: False,
    Observation.RESTORED_IN_RECORD: False,
    Observation.PROSTHESIS_IN_QUERY: True,
    Observation.PROSTHESIS_IN_RECORD: False,
}
# By the work that the query's tooth has and the record's lacks, and the reverse
_NEW_WORK = {
    (Added.RESTORATION, None): Observation.RESTORED_IN_QUERY,
    (None, Added.RESTORATION): Observation.RESTORED_IN_RECORD,
    (Added.APPLIANCE, None): Observation.APPLIANCE_IN_QUERY,
    (None, Added.APPLIANCE): Observation.APPLIANCE_IN_RECORD,
}
# By whether a prosthesis stands in the query's place, and in the record's
_REPLACED: dict[tuple[bool, ...], Observation] = {
    (True, False): Observation.PROSTHESIS_IN_QUERY,
    (False, True): Observation.PROSTHESIS_IN_RECORD,
}
_COMES_AND_GOES = Observation.APPLIANCE_IN_QUERY, Observation.APPLIANCE_IN_RECORD


@dataclass(frozen=True)
class Finding:
    """One tooth, implant or pontic, by its number in each scan that shows it. `explainable` is
    None if nothing has come or gone. The work on it is each film's proposal.
    """

    query_fdi: int | None
    record_fdi: int | None
    observation: Observation
    likeness: float | None
    explainable: bool | None
    query_work: tuple[Work, ...] = ()
    record_work: tuple[Work, ...] = ()

    @property
    def shared_work(self) -> list[str]:
        """What both films show. A large filling in one may pass for a crown in the other."""
        if self.explainable is not None or self.observation is Observation.OUT_OF_VIEW:
            return []
        shared = [each.value for each in self.query_work if each in self.record_work]
        kinds = {e for own in (self.query_work, self.record_work) for e in own if e in RESTORATIONS}
        return ["crown or filling"] * (len(kinds) > 1) + shared

    @property
    def fdi(self) -> int:
        return self.query_fdi or self.record_fdi or 0

    @property
    def needs_review(self) -> bool:
        return self.explainable is False


def tooth_findings(
    query: Scan, record: Scan, pairs: tuple[Array, Array], *, query_is_later: bool
) -> list[Finding]:
    """Teeth are paired by where they lie, so a wrong number shows as two numbers for one tooth.

    What lies beyond an intraoral film is left out.
    """
    forward, backward = compare(query, record, pairs), compare(record, query, pairs[::-1])
    partners = _partners(query, record, forward)
    numbers = {FDI_NUMBERS[slot]: FDI_NUMBERS[other] for slot, other in partners.items()}
    ours = new_work(forward.registration, record, numbers, is_later=query_is_later)
    back = {theirs: own for own, theirs in numbers.items()}
    theirs = new_work(backward.registration, query, back, is_later=not query_is_later)

    def finding(slot: int | None, other: int | None, seen: Observation, likeness: float) -> Finding:
        numbers = [None if each is None else FDI_NUMBERS[each] for each in (slot, other)]
        both = list(zip((query, record), numbers, strict=True))
        made = tuple(bool(n and scan.kind_at(n) != PERMANENT) for scan, n in both)
        if seen not in (Observation.ALIKE, Observation.OUT_OF_VIEW) and (
            all(numbers) or seen is not Observation.DIFFERENT
        ):
            seen = _REPLACED.get(made, seen)
        # A prosthesis may be taken out again, but no tooth then grows in its place.
        is_removable = seen in _COMES_AND_GOES or (
            any(made) and seen in _REPLACED.values() and not all(numbers)
        )
        needs = query_is_later if is_removable else _NEEDS_LATER_QUERY.get(seen)
        return Finding(
            numbers[0],
            numbers[1],
            seen,
            None if np.isnan(likeness) else float(likeness),
            None if needs is None else needs == query_is_later,
            *(dental_work(scan).get(n or 0, ()) for scan, n in both),
        )

    findings = []
    for slot, other in partners.items():
        seen = _judge(forward.likeness[slot])
        if seen is not Observation.OUT_OF_VIEW:
            work = ours.get(FDI_NUMBERS[slot]), theirs.get(FDI_NUMBERS[other])
            seen = _NEW_WORK.get(work, seen)
        findings.append(finding(slot, other, seen, forward.likeness[slot]))
    for slot in set(_teeth(query)) - set(partners):
        seen, likeness = _unpaired(forward, record, slot, Observation.ONLY_IN_QUERY)
        findings.append(finding(slot, None, seen, likeness))
    for other in set(_teeth(record)) - set(partners.values()):
        seen, likeness = _unpaired(backward, query, other, Observation.ONLY_IN_RECORD)
        findings.append(finding(None, other, seen, likeness))
    if query.intraoral or record.intraoral:
        findings = [each for each in findings if each.observation is not Observation.OUT_OF_VIEW]
    return sorted(findings, key=lambda found: FDI_NUMBERS.index(found.fdi))


def _judge(likeness: float) -> Observation:
    if np.isnan(likeness):
        return Observation.OUT_OF_VIEW
    return Observation.ALIKE if likeness >= _ALIKE else Observation.DIFFERENT


def _teeth(scan: Scan) -> list[int]:
    return list(np.flatnonzero(scan.present[:TEETH]).tolist())


def _unpaired(
    comparison: ScanComparison, other: Scan, slot: int, if_gone: Observation
) -> tuple[Observation, float]:
    """A tooth that only one scan has a number for may just have been overlooked in `other`."""
    registration, likeness = comparison.registration, float(comparison.likeness[slot])
    scan = registration.scan
    if np.isnan(likeness) or not in_view(other.pixels, registration.carry(scan.points[[slot]]))[0]:
        return Observation.OUT_OF_VIEW, np.nan
    tooth = (scan.labels[::2, ::2] == FDI_NUMBERS[slot]).astype(np.uint8)
    outline = cv2.dilate(tooth, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5)))
    theirs = registration.laid_over(other.detail, shrink=2)
    gone = masked_correlation(scan.detail, theirs, outline, play=2) < _STILL_THERE
    return if_gone if gone and not _is_at_edge(scan, other, registration, slot) else _judge(
        likeness
    ), likeness


def _is_at_edge(scan: Scan, other: Scan, registration: Deformation, slot: int) -> bool:
    """Beyond an intraoral film's last tooth the registration is a guess, and proves no gap."""
    if not (scan.intraoral or other.intraoral):
        return False
    x = registration.carry(scan.points[[slot]])[0, 0]
    theirs = other.points[:TEETH][(IS_UPPER[slot] == IS_UPPER) & other.present[:TEETH], 0]
    return scan.intraoral or not (len(theirs) and theirs.min() < x < theirs.max())


def _partners(query: Scan, record: Scan, forward: ScanComparison) -> dict[int, int]:
    from scipy.optimize import linear_sum_assignment  # Slow to import

    ours, theirs = _teeth(query), _teeth(record)
    carried = forward.registration.carry(query.points[ours])
    distance = np.linalg.norm((carried[:, None] - record.points[theirs]) / _REACH, axis=2)
    distance[IS_UPPER[ours][:, None] != IS_UPPER[theirs]] = 1
    rows, columns = linear_sum_assignment(distance.clip(max=1))
    return {ours[r]: theirs[c] for r, c in zip(rows, columns, strict=True) if distance[r, c] < 1}
