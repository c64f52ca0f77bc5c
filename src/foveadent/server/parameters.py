"""What a request may set. Anything else in it is ignored, so no parameter can name a file."""

from datetime import date
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from foveadent.ceph.comparison.superimposition import Nudge
from foveadent.ceph.comparison.visits import MAX_VISITS
from foveadent.ceph.corrections import MAX_POINTS
from foveadent.ceph.details import VisitSettings
from foveadent.foid.matching.calibration import FALSE_MATCH_RATE
from foveadent.gallery import Phase, ToothNote, Verdict

Name = Annotated[str, Field(min_length=1, max_length=200)]
Words = Annotated[str, Field(max_length=10_000)]
Coordinate = Annotated[float, Field(gt=-1e7, lt=1e7)]
Points = Annotated[dict[Name, tuple[Coordinate, Coordinate]], Field(max_length=MAX_POINTS)]


class Parameters(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class Tracing(VisitSettings, frozen=True):
    """`header_spacing` is false where a viewer wrote the file, and had to make a spacing up."""

    convention: Literal["aariz", "isbi"] | None = None
    header_spacing: bool = True
    fixed: Points = Field(default_factory=dict)
    check_view: bool = True


class Numbering(Parameters):
    mirror: bool = False
    check_view: bool = True


class Reading(Numbering):
    intraoral: bool = False
    region: Annotated[str, Field(max_length=200)] | None = None


class Search(Reading):
    top: int = 10
    phase: Phase = Phase.POST_MORTEM
    incident: str | None = None
    false_match_rate: float = FALSE_MATCH_RATE
    sex: str | None = None
    age: int | str | None = None
    narrow: bool = False
    among: Phase | None = None


class Enrolling(Reading):
    person: str | None = None
    phase: Phase = Phase.ANTE_MORTEM
    incident: str = ""
    acquired: date | None = None


class Concluding(Parameters):
    person: str
    verdict: Verdict
    examiner: str
    remains: str | None = None
    query_sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")] | None = None
    incident: str | None = None
    note: Words = ""
    reason: Words = ""
    teeth: Annotated[list[ToothNote], Field(max_length=200)] = []
    by_board: bool = False
    seen: list[str] | None = None


class Withdrawing(Parameters):
    number: int
    examiner: str
    note: Words = ""


class RulerLine(Parameters):
    start: tuple[Coordinate, Coordinate]
    end: tuple[Coordinate, Coordinate]
    length_mm: float


class Entered(VisitSettings, frozen=True):
    """What a user has said of a visit and its scale."""

    ruler: RulerLine | None = None


class Correction(Entered, frozen=True):
    """`tracing` is the model's answer, and `points` are all the points as they now lie."""

    tracing: dict[str, Any] | None = None
    points: Points
    analyses: Annotated[tuple[Name, ...], Field(max_length=100)] = ()


class Comparing(Parameters):
    """Each of `images` is a visit's id in the studies, or null for the next uploaded file."""

    visits: Annotated[list[Correction], Field(min_length=2, max_length=MAX_VISITS)]
    nudges: Annotated[list[Nudge], Field(max_length=3 * MAX_VISITS)] = []
    images: Annotated[list[str | None], Field(max_length=MAX_VISITS)] = []


class Approval(Correction, frozen=True):
    approver: Name


class Training(Parameters):
    steps: Annotated[int, Field(ge=1, le=100_000)] = 1000
    minutes: Annotated[float, Field(gt=0, le=1440)] = 8
