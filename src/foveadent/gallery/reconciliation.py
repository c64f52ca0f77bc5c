"""All of an incident's remains against all of its missing people, with the conflicts."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from foveadent.errors import Message, warnings_json
from foveadent.gallery.casework import conclusions as said
from foveadent.gallery.casework.conclusions import Conclusions, agreed, verdict_words
from foveadent.gallery.casework.details import Subject, discrepancies
from foveadent.gallery.charts.match import ChartMatch, ChartShortlist
from foveadent.gallery.charts.search import ChartSearch
from foveadent.gallery.model import Conclusion, Pair, Person, PersonKey, Phase, Verdict
from foveadent.gallery.people import Coverage
from foveadent.gallery.shortlist import NOT_AN_IDENTIFICATION, Shortlist
from foveadent.provenance import ModelId

_SAID_ONCE = "not-searched", "files-unassigned", "review-due"
_OF_EVERY_SEARCH = "damaged-record", "intraoral-not-calibrated", "no-intraoral-model"


@dataclass(frozen=True)
class Pairing:
    """Enrolled remains and one candidate, by the best pair of their records.

    `verdict` is what all of `conclusions` agree on. There is no `score` unless their films were
    compared, and the `threshold` is that of the pair's `extent`. The `chart` stands apart from it.
    """

    remains: str = field(repr=False)
    person: str = field(repr=False)
    score: float | None
    convincing: bool
    mirrored: bool
    to_review: int  # Teeth whose change time cannot explain. Counted only if convincing.
    verdict: Verdict | None
    conclusions: tuple[Conclusion, ...] = ()
    discrepancies: tuple[str, ...] = field(default=(), repr=False)
    extent: str | None = None
    threshold: float | None = None
    chart: ChartMatch | None = None

    @property
    def outcome(self) -> str:
        return said.outcome(self.conclusions)

    def to_json(self) -> dict[str, Any]:
        conclusions = [each.to_json() for each in self.conclusions]
        chart = self.chart and self.chart.to_json(teeth=False)
        return vars(self) | {"conclusions": conclusions, "outcome": self.outcome, "chart": chart}


@dataclass(frozen=True)
class Conflict:
    remains: tuple[str, ...] = field(repr=False)
    people: tuple[str, ...] = field(repr=False)
    cause: str


@dataclass(frozen=True)
class Reconciliation:
    """`pairings` has each set of remains' best few, best first, and every pair with a conclusion.

    `identified` has the pairs of remains and person on which the examiners agree. The open lists,
    `unmatched_remains` and `unmatched_people`, have whoever is not in one of those, and has no
    convincing pairing that the examiners have not excluded. `conclusions` has withdrawn ones too.

    `threshold` is a whole mouth's, and `thresholds` has each extent's. There are none if no film
    was searched. `coverage` says who could be, and `bodies` has the fragments that are linked.
    """

    incident: str
    pairings: tuple[Pairing, ...]
    conflicts: tuple[Conflict, ...]
    unmatched_remains: tuple[str, ...] = field(repr=False)
    unmatched_people: tuple[str, ...] = field(repr=False)
    threshold: float | None
    false_match_rate: float
    model: ModelId
    thresholds: Mapping[str, float]
    coverage: Mapping[Phase, Coverage]
    bodies: tuple[tuple[str, ...], ...] = field(repr=False)
    identified: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    conclusions: tuple[Conclusion, ...] = ()
    warnings: tuple[str, ...] = field(default=(), repr=False)

    def to_json(self) -> dict[str, Any]:
        return {
            **vars(self),
            "pairings": [each.to_json() for each in self.pairings],
            "coverage": {
                "people": self.coverage[Phase.ANTE_MORTEM].to_json(),
                "remains": self.coverage[Phase.POST_MORTEM].to_json(),
            },
            "conflicts": list(map(asdict, self.conflicts)),
            "identified": [{"remains": one, "person": other} for one, other in self.identified],
            "conclusions": [each.to_json() for each in self.conclusions],
            **warnings_json(self.warnings),
            "notice": NOT_AN_IDENTIFICATION,
            **self.model.to_json(),
        }


class Board:
    """Gathers one incident's searches, and sets its conclusions beside them."""

    def __init__(self, people: Sequence[Person], conclusions: Sequence[Conclusion]) -> None:
        self._people = {person.key: person for person in people}
        self._incident, self._history = people[0].incident, tuple(conclusions)
        self._conclusions = Conclusions(conclusions)
        self._pairings: list[Pairing] = []
        self._by_chart: dict[str, ChartShortlist] = {}
        self._thresholds: dict[str, float] = {}
        self._warnings: dict[str, None] = {}

    def concluded_records(self, remains: Person) -> list[int]:
        """Those of everyone on whom an examiner has concluded for these remains."""
        people = (pair.person for pair in self._conclusions.by_pair if pair.remains == remains.key)
        return [
            r.number for each in people if each in self._people for r in self._people[each].records
        ]

    def add(self, remains: Person, shortlist: Shortlist) -> None:
        self._pairings += pairings_of(remains.id, shortlist)
        self._thresholds = {k.value: round(each, 4) for k, each in shortlist.thresholds.items()}
        for warning in map(Message.of, shortlist.warnings):
            if warning.code in _OF_EVERY_SEARCH:
                self.skip(warning)
            elif warning.code not in _SAID_ONCE:
                self._warnings[warning.about(remains.id)] = None

    def add_charts(self, search: ChartSearch, top: int, narrow: bool) -> None:
        """After the films, so that each of their candidates has the charts' evidence too."""
        wanted = defaultdict(set)
        for each in self._pairings:
            wanted[PersonKey(each.remains, self._incident)].add(
                PersonKey(each.person, self._incident)
            )
        for remains, person in self._conclusions.by_pair:
            wanted[remains].add(person)
        found = search.everyone(top, narrow=narrow, requested=wanted)
        self._by_chart = {remains.id: shortlist for remains, shortlist in found}
        self._warnings |= dict.fromkeys(search.warnings)

    def skip(self, cause: Message) -> None:
        self._warnings[cause] = None

    def result(
        self, top: int, false_match_rate: float, model: ModelId, coverage: Mapping[Phase, Coverage]
    ) -> Reconciliation:
        identified = [self._ids(pair) for pair in self._conclusions.identified()]
        closed = {remains for remains, _ in identified}
        scored = {(pairing.remains, pairing.person) for pairing in self._pairings}
        by_chart = {
            Pair(PersonKey(remains, self._incident), match.candidate): None
            for remains, shortlist in self._by_chart.items()
            for match in shortlist.candidates
        }
        pairs = {**self._conclusions.by_pair, **by_chart}
        unscored = [self._unscored(pair) for pair in pairs if self._ids(pair) not in scored]
        every = map(self._with_chart, [*self._pairings, *unscored])
        best = [
            pairing
            for pairing in best_pairings(every, top, set(map(self._ids, by_chart)))
            if pairing.remains not in closed or pairing.convincing or pairing.conclusions
        ]
        matched = [*identified, *((each.remains, each.person) for each in standing(best))]
        linked = (each for each in self._people.values() if each.same_body)
        bodies = sorted({tuple(sorted((each.id, *each.same_body))) for each in linked})
        return Reconciliation(
            self._incident,
            tuple(best),
            tuple(find_conflicts(best, bodies)),
            self._open(Phase.POST_MORTEM, {remains for remains, _ in matched}),
            self._open(Phase.ANTE_MORTEM, {person for _, person in matched}),
            self._thresholds.get("whole"),
            false_match_rate,
            model,
            self._thresholds,
            coverage,
            tuple(bodies),
            tuple(sorted(identified)),
            self._history,
            (*self._warnings, *(each for side in coverage.values() for each in side.warnings)),
        )

    def _unscored(self, pair: Pair) -> Pairing:
        own = tuple(self._conclusions.by_pair.get(pair, ()))
        return Pairing(
            *self._ids(pair), None, False, False, 0, agreed(own), own, self._misfit(pair)
        )

    def _with_chart(self, pairing: Pairing) -> Pairing:
        found = self._by_chart.get(pairing.remains)
        match = found.match_of(PersonKey(pairing.person, self._incident)) if found else None
        return replace(pairing, chart=match)

    def _open(self, phase: Phase, matched: set[str]) -> tuple[str, ...]:
        ids = {person.id for person in self._people.values() if phase in person.phases}
        return tuple(sorted(ids - matched))

    def _misfit(self, pair: Pair) -> tuple[str, ...]:
        if any(key not in self._people for key in pair):
            return ()
        remains, person = (
            Subject(
                each.details, min(filter(None, (r.acquired for r in each.records)), default=None)
            )
            for each in map(self._people.__getitem__, pair)
        )
        return discrepancies(remains, person, Phase.POST_MORTEM)

    def _ids(self, pair: Pair) -> tuple[str, str]:
        return self._id(pair.remains), self._id(pair.person)

    def _id(self, key: PersonKey) -> str:
        is_ours = key.incident in (None, self._incident)
        return key.id if is_ours else f"{key.id} (of {key.incident or 'no incident'})"


def pairings_of(remains: str, shortlist: Shortlist) -> list[Pairing]:
    return [
        Pairing(
            remains,
            candidate.record.person,
            round(candidate.comparison.score, 4),
            candidate.convincing,
            candidate.mirrored,
            sum(found.needs_review for found in candidate.findings) if candidate.convincing else 0,
            agreed(candidate.conclusions),
            candidate.conclusions,
            candidate.discrepancies,
            candidate.comparison.extent.value,
            candidate.threshold and round(candidate.threshold, 4),
        )
        for candidate in (*shortlist.candidates, *shortlist.requested)
    ]


def best_pairings(
    pairings: Iterable[Pairing], top: int, by_chart: Collection[tuple[str, str]] = ()
) -> list[Pairing]:
    """For each set of remains, its `top` people by film, the pairs that are listed `by_chart`, and
    any that is convincing or concluded on.
    """
    people: dict[str, dict[str, Pairing]] = defaultdict(dict)
    for each in sorted(
        pairings, key=lambda p: (p.remains.casefold(), not p.convincing, -(p.score or 0))
    ):
        people[each.remains].setdefault(each.person, each)
    return [each for own in people.values() for each in _best_first(own.values(), top, by_chart)]


def _best_first(
    by_film: Iterable[Pairing], top: int, by_chart: Collection[tuple[str, str]]
) -> Iterator[Pairing]:
    """A score and a weight share no scale. So convincing films lead, then charts that fit beyond
    chance, and then the two shortlists take turns.
    """
    places = []
    for rank, each in enumerate(by_film, 1):
        film = rank if each.score is not None and rank <= top else math.inf
        chart = (
            each.chart.rank if each.chart and (each.remains, each.person) in by_chart else math.inf
        )
        weight = each.chart.weight if each.chart and each.chart.outweighs_chance else -math.inf
        if min(film, chart) < math.inf or each.convincing or each.conclusions:
            place = (0, rank) if each.convincing else (1, -weight, min(film, chart), film)
            places.append((place, each))
    return (each for _, each in sorted(places, key=lambda item: item[0]))


def standing(pairings: Iterable[Pairing]) -> list[Pairing]:
    return [p for p in pairings if p.convincing and p.verdict is not Verdict.EXCLUDED]


def find_conflicts(
    pairings: Sequence[Pairing], bodies: Sequence[tuple[str, ...]] = ()
) -> list[Conflict]:
    """A pair is claimed if it is convincing, or if an examiner has identified it. The fragments of
    each of `bodies` count as one set of remains.
    """
    identified = (p for p in pairings if said.is_claimed(p.conclusions))
    claimed = {(pairing.remains, pairing.person) for pairing in (*standing(pairings), *identified)}
    body_of = {part: body for body in bodies for part in body}
    people_of, bodies_of = defaultdict(list), defaultdict(list)
    for body, person in sorted({(body_of.get(one, (one,)), other) for one, other in claimed}):
        people_of[body].append(person)
        bodies_of[person].append(body)
    conflicts = [
        Conflict(body, tuple(people), "The remains match more than one person.")
        for body, people in people_of.items()
        if len(people) > 1
    ]
    conflicts += [
        Conflict(sum(found, ()), (person,), "The person matches more than one set of remains.")
        for person, found in bodies_of.items()
        if len(found) > 1
    ]
    conflicts += [
        Conflict(parts, (p.person,), f"The body is matched, but its part {p.remains} is excluded.")
        for p in pairings
        if p.verdict is Verdict.EXCLUDED and not p.convincing
        if (parts := body_of.get(p.remains)) and p.person in people_of.get(parts, ())
    ]
    return conflicts + [
        Conflict((p.remains,), (p.person,), cause)
        for p in pairings
        for cause in _own_conflicts(p, is_claimed=(p.remains, p.person) in claimed)
    ]


def _own_conflicts(pairing: Pairing, *, is_claimed: bool) -> Iterator[str]:
    for each in said.due_for_review(pairing.conclusions):
        yield f"Conclusion {each.number}, by {each.author}, is due for review."
    if said.disagree(pairing.conclusions):
        yield f"The examiners disagree: {verdict_words(pairing.conclusions)}."
    if pairing.convincing and pairing.verdict is Verdict.EXCLUDED:
        yield "The pair is convincing, but an examiner excluded it."
    if is_claimed and pairing.discrepancies:
        yield f"The pair is matched, but {', and '.join(pairing.discrepancies)}."
