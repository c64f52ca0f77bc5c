"""One tracing, with what is known of its radiograph and patient."""

from dataclasses import dataclass, field
from datetime import date
from typing import Self

from foveadent.ceph.tracing import Tracing
from foveadent.radiograph import Patient, Radiograph, ViewerGeometry


@dataclass(frozen=True)
class Visit:
    """`radiograph` is None where only the points are at hand."""

    tracing: Tracing
    radiograph: Radiograph | None = None
    geometry: ViewerGeometry = field(default_factory=ViewerGeometry)
    image_sha256: str = ""
    patient: Patient = field(default=Patient(), repr=False)
    acquired: date | None = field(default=None, repr=False)
    age: float | None = field(default=None, repr=False)  # In years, when it was acquired
    points_source: str = field(default="", repr=False)  # The file of corrected points, if any
    warnings: tuple[str, ...] = ()  # About how it was put together

    @classmethod
    def of(cls, radiograph: Radiograph, tracing: Tracing) -> Self:
        patient, acquired = radiograph.patient, radiograph.acquired
        age = _years_between(patient.birth_date, acquired)
        return cls(
            tracing, radiograph, radiograph.geometry, radiograph.sha256, patient, acquired, age
        )


def _years_between(born: date | None, seen: date | None) -> float | None:
    """Whole on a birthday. None for the dates that de-identified files carry."""
    if born is None or seen is None:
        return None
    months = 12 * (seen.year - born.year) + seen.month - born.month - (seen.day < born.day)
    return months / 12 if 0 < months < 110 * 12 else None
