"""What a gallery holds."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from datetime import date
from enum import StrEnum
from typing import Any, Literal, NamedTuple

from foveadent.errors import warnings_json

PANORAMIC, INTRAORAL = "panoramic", "intraoral"


class Phase(StrEnum):
    ANTE_MORTEM = "ante-mortem"
    POST_MORTEM = "post-mortem"

    @property
    def opposite(self) -> "Phase":
        return Phase.POST_MORTEM if self is Phase.ANTE_MORTEM else Phase.ANTE_MORTEM


class Verdict(StrEnum):
    """An examiner's conclusion. The software never draws one."""

    IDENTIFIED = "identified"
    PROBABLE = "probable"
    POSSIBLE = "possible"
    INSUFFICIENT = "insufficient"
    EXCLUDED = "excluded"


@dataclass(frozen=True)
class Record:
    """One film that is searched. `sha256` is the original file's, which the films of a mount
    share. `incident` may be empty.
    """

    number: int
    person: str = field(repr=False)
    incident: str
    phase: Phase
    acquired: date | None = field(repr=False)
    source: str = field(repr=False)
    sha256: str
    corrected: bool
    kind: str = PANORAMIC

    @property
    def key(self) -> "PersonKey":
        return PersonKey(self.person, self.incident)

    def to_json(self) -> dict[str, Any]:
        return {
            "number": self.number,
            "phase": self.phase.value,
            "acquired": self.acquired and self.acquired.isoformat(),
            "source": self.source,
            "sha256": self.sha256,
            "corrected": self.corrected,
            "kind": self.kind,
        }


@dataclass(frozen=True)
class Exhibit:
    """A file that is kept as it came, and is not searched. `person` is None until someone says
    whose it is.
    """

    number: int
    person: str | None = field(repr=False)
    incident: str
    phase: Phase
    acquired: date | None = field(repr=False)
    source: str = field(repr=False)
    sha256: str
    size: int
    note: str = field(repr=False)

    def to_json(self) -> dict[str, Any]:
        day = self.acquired and self.acquired.isoformat()
        return vars(self) | {"phase": self.phase.value, "acquired": day}


@dataclass(frozen=True, repr=False)
class PersonDetails:
    """`sex` is M, F, O or empty. `age` is a range of years, such as the estimate for remains."""

    name: str = ""
    sex: str = ""
    birth_date: date | None = None
    age: tuple[int, int] | None = None

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"birth_date": self.birth_date and self.birth_date.isoformat()}


@dataclass(frozen=True)
class Person:
    """A missing person or a set of remains. An id names one person within an incident.

    `identified_as` has the ids with which the examiners agree that they are one, and `same_body`
    those of the other fragments. `listed_as` is the phase of someone who was put on a list.
    """

    id: str = field(repr=False)
    incident: str
    records: tuple[Record, ...]
    details: PersonDetails = field(default=PersonDetails(), repr=False)
    identified_as: tuple[str, ...] = field(default=(), repr=False)
    exhibits: tuple[Exhibit, ...] = ()
    same_body: tuple[str, ...] = field(default=(), repr=False)
    listed_as: Phase | None = None
    charts: int = 0

    @property
    def key(self) -> "PersonKey":
        return PersonKey(self.id, self.incident)

    @property
    def phases(self) -> set[Phase]:
        """Those of their files, which may be both, or else the one that they are listed in."""
        files = self.records or self.exhibits
        return {each.phase for each in files} or {self.listed_as or Phase.ANTE_MORTEM}

    @property
    def phase(self) -> Phase:
        """Ante-mortem for a missing person, and post-mortem for remains."""
        return min(self.phases)

    @property
    def files(self) -> tuple[Record | Exhibit, ...]:
        return *self.records, *self.exhibits

    @property
    def holds(self) -> str:
        counts = {"film": len(self.records), "exhibit": len(self.exhibits), "chart": self.charts}
        return holdings(Counter(counts).elements())

    def records_of(self, phase: Phase) -> list[Record]:
        return [record for record in self.records if record.phase is phase]

    def searches(self, phase: Phase) -> list[list[Record]]:
        """Each panoramic is searched with by itself, and the intraoral films all together."""
        own = self.records_of(phase)
        together = [record for record in own if record.kind == INTRAORAL]
        return [[each] for each in own if each.kind != INTRAORAL] + [together] * bool(together)

    def to_json(self) -> dict[str, Any]:
        return {
            "person": self.id,
            "incident": self.incident,
            **self.details.to_json(),
            "identified_as": list(self.identified_as),
            "records": [record.to_json() for record in self.records],
            "phase": self.phase.value,
            "exhibits": [exhibit.to_json() for exhibit in self.exhibits],
            "same_body": list(self.same_body),
            "charts": self.charts,
            "holds": self.holds,
        }


def holdings(kinds: Iterable[str]) -> str:
    """Such as "1 chart, 2 exhibits"."""
    counts = sorted(Counter(kinds).items())
    return ", ".join(f"{count} {kind}{'s' * (count > 1)}" for kind, count in counts) or "nothing"


class PersonKey(NamedTuple):
    """Names one person or set of remains. An image that is not enrolled has no `incident`."""

    id: str
    incident: str | None


class Pair(NamedTuple):
    remains: PersonKey
    person: PersonKey


class Status(StrEnum):
    STANDING = "standing"
    DUE = "due for review"
    SUPERSEDED = "superseded"
    WITHDRAWN = "withdrawn"


@dataclass(frozen=True)
class Withdrawal:
    time: str
    examiner: str
    note: str = field(repr=False)


class Evidence(NamedTuple):
    """A film, an exhibit, a chart, or the link of a body's fragments. An erased one has no hash."""

    phase: Phase
    kind: str
    sha256: str


class ToothNote(NamedTuple):
    """A feature in which both sides agree, or the examiner's explanation of a discrepancy."""

    fdi: int
    kind: Literal["concordant", "explained"]
    text: str


@dataclass(frozen=True)
class Conclusion:
    """About `person` and either enrolled `remains`, or the image with the hash `query_sha256`.

    `pair` is whom that comes down to, and `same_body` has the remains' other fragments. It is
    `superseded` by the same examiner's next on the pair, or the board's by the board's next. It is
    `due` once its `evidence` is no longer what the gallery holds of the pair.

    `supported` says whether the films matched convincingly, and is None if an earlier release
    recorded it. It is `unconfirmed` while the incident's second examiner is lacking, and what it
    says is withheld, with a `verdict` of None, until they have concluded too.
    """

    time: str
    person: str = field(repr=False)
    incident: str
    remains: str | None = field(repr=False)
    query_sha256: str | None
    verdict: Verdict | None
    examiner: str
    note: str = field(repr=False)
    number: int = 0
    pair: Pair = field(default=Pair(PersonKey("", None), PersonKey("", None)), repr=False)
    withdrawal: Withdrawal | None = None
    superseded: bool = False
    warnings: tuple[str, ...] = field(default=(), repr=False, compare=False)
    evidence: tuple[Evidence, ...] = ()
    due: bool = False
    by_board: bool = False
    supported: bool | None = None
    reason: str = field(default="", repr=False)
    teeth: tuple[ToothNote, ...] = field(default=(), repr=False)
    unconfirmed: bool = False
    same_body: tuple[PersonKey, ...] = field(default=(), repr=False)

    @property
    def status(self) -> Status:
        if self.withdrawal:
            return Status.WITHDRAWN
        if self.superseded:
            return Status.SUPERSEDED
        return Status.DUE if self.due else Status.STANDING

    @property
    def is_current(self) -> bool:
        """Whether it stands or is due for review."""
        return not (self.withdrawal or self.superseded)

    @property
    def author(self) -> str:
        return f"{self.examiner}, for the board" if self.by_board else self.examiner

    @property
    def shown_verdict(self) -> str:
        return self.verdict or "withheld"

    @property
    def words(self) -> str:
        """Such as "identified (A. Roe)", or "identified (A. Roe, due for review)"."""
        state = f", {Status.DUE}" if self.status is Status.DUE else ""
        return f"{self.shown_verdict} ({self.author}{state})"

    def to_json(self) -> dict[str, Any]:
        said = asdict(self)
        del said["pair"], said["superseded"], said["due"], said["same_body"]
        return said | {
            "evidence": [each._asdict() for each in self.evidence],
            "teeth": [each._asdict() for each in self.teeth],
            "status": self.status.value,
            "words": self.words,
            **warnings_json(self.warnings),
        }


@dataclass(frozen=True)
class AuditEntry:
    """`person` and `sha256` are None once the person has been deleted. `hash` vouches for this
    entry and all before it, and is empty in an earlier format.
    """

    time: str
    user: str
    action: str
    person: str | None = field(repr=False)
    sha256: str | None
    weights_sha256: str | None
    detail: str
    number: int = 0
    hash: str = ""
