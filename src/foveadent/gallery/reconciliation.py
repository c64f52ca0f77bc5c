"""All of an incident's remains against all of its missing people, with the conflicts."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from foveadent.gallery.model import Conclusion, Verdict
from foveadent.gallery.shortlist import NOT_AN_IDENTIFICATION, Shortlist
from foveadent.provenance import ModelId


@dataclass(frozen=True)
class Pairing:
    """Enrolled remains and one candidate, by the best pair of their records."""

    remains: str = field(repr=False)
    person: str = field(repr=False)
    score: float
    convincing: bool
    mirrored: bool
    to_review: int  # Teeth whose change time cannot explain. Counted only if convincing.
    verdict: Verdict | None


@dataclass(frozen=True)
class Conflict:
    remains: tuple[str, ...] = field(repr=False)
    people: tuple[str, ...] = field(repr=False)
    cause: str


@dataclass(frozen=True)
class Reconciliation:
    """`pairings` has each set of remains' best few, best first. `unmatched_remains` and
    `unmatched_people` have no convincing pairing that an examiner has not excluded.
    """

    incident: str
    pairings: tuple[Pairing, ...]
    conflicts: tuple[Conflict, ...]
    unmatched_remains: tuple[str, ...] = field(repr=False)
    unmatched_people: tuple[str, ...] = field(repr=False)
    threshold: float
    false_match_rate: float
    model: ModelId

    def to_json(self) -> dict[str, Any]:
        result = asdict(self) | {"notice": NOT_AN_IDENTIFICATION}
        return result | self.model.to_json()


def pairings_of(remains: str, shortlist: Shortlist) -> list[Pairing]:
    return [
        Pairing(
            remains,
            candidate.record.person,
            round(candidate.comparison.score, 4),
            candidate.convincing,
            candidate.mirrored,
            sum(found.needs_review for found in candidate.findings) if candidate.convincing else 0,
            candidate.conclusion.verdict if candidate.conclusion else None,
        )
        for candidate in shortlist.candidates
    ]


def best_pairings(pairings: Iterable[Pairing], top: int) -> list[Pairing]:
    """For each set of remains, its `top` people and any other that is convincing."""
    best: dict[str, dict[str, Pairing]] = defaultdict(dict)
    for pairing in sorted(pairings, key=lambda p: (p.remains.casefold(), -p.score)):
        if len(best[pairing.remains]) < top or pairing.convincing:
            best[pairing.remains].setdefault(pairing.person, pairing)
    return [pairing for people in best.values() for pairing in people.values()]


def standing(pairings: Iterable[Pairing]) -> list[Pairing]:
    return [p for p in pairings if p.convincing and p.verdict is not Verdict.EXCLUDED]


def find_conflicts(
    pairings: Sequence[Pairing], conclusions: Sequence[Conclusion]
) -> list[Conflict]:
    """A pair is claimed if it is convincing, or if an examiner has identified it."""
    verdicts = {(c.remains, c.person): c.verdict for c in conclusions if c.remains}
    claimed = {(pairing.remains, pairing.person) for pairing in standing(pairings)}
    claimed |= {pair for pair, verdict in verdicts.items() if verdict is Verdict.IDENTIFIED}
    people_of, remains_of = defaultdict(list), defaultdict(list)
    for remains, person in sorted(claimed):
        people_of[remains].append(person)
        remains_of[person].append(remains)
    conflicts = [
        Conflict((remains,), tuple(people), "The remains match more than one person.")
        for remains, people in people_of.items()
        if len(people) > 1
    ]
    conflicts += [
        Conflict(tuple(found), (person,), "The person matches more than one set of remains.")
        for person, found in remains_of.items()
        if len(found) > 1
    ]
    conflicts += [
        Conflict((p.remains,), (p.person,), "The pair is convincing, but an examiner excluded it.")
        for p in pairings
        if p.convincing and p.verdict is Verdict.EXCLUDED
    ]
    return conflicts
