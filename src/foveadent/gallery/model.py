"""What a gallery holds."""

from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from typing import Any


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
    """One enrolled panoramic. `sha256` is the original file's, and `incident` may be empty."""

    number: int
    person: str = field(repr=False)
    incident: str
    phase: Phase
    acquired: date | None = field(repr=False)
    source: str = field(repr=False)
    sha256: str
    corrected: bool

    def to_json(self) -> dict[str, Any]:
        return {
            "number": self.number,
            "phase": self.phase.value,
            "acquired": self.acquired and self.acquired.isoformat(),
            "source": self.source,
            "sha256": self.sha256,
            "corrected": self.corrected,
        }


@dataclass(frozen=True)
class Person:
    """A missing person or a set of remains. An id names one person within an incident."""

    id: str = field(repr=False)
    incident: str
    records: tuple[Record, ...]

    def to_json(self) -> dict[str, Any]:
        records = [record.to_json() for record in self.records]
        return {"person": self.id, "incident": self.incident, "records": records}


@dataclass(frozen=True)
class Conclusion:
    """About `person` and either enrolled `remains`, or the image with the hash `query_sha256`."""

    time: str
    person: str = field(repr=False)
    incident: str
    remains: str | None = field(repr=False)
    query_sha256: str | None
    verdict: Verdict
    examiner: str
    note: str = field(repr=False)


@dataclass(frozen=True)
class AuditEntry:
    """`person` and `sha256` are None once the person has been deleted."""

    time: str
    user: str
    action: str
    person: str | None = field(repr=False)
    sha256: str | None
    weights_sha256: str | None
    detail: str
