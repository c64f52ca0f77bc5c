"""Adds one radiograph to a gallery, in one transaction."""

import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Any, Literal

from foveadent.errors import InputError, Message, warnings_json
from foveadent.foid.describer import Describer, Description
from foveadent.foid.packing import pack_scan
from foveadent.gallery import features, naming
from foveadent.gallery.casework import editing, exhibits
from foveadent.gallery.casework.details import read_details
from foveadent.gallery.charts.proposal import keep_proposal
from foveadent.gallery.model import INTRAORAL, PANORAMIC, Phase, Record
from foveadent.gallery.people import read_record
from foveadent.gallery.rows import incident_name, owner_of, storable
from foveadent.gallery.trail import audit
from foveadent.panoramic.dentition import Dentition
from foveadent.provenance import ModelId

Status = Literal["enrolled", "unchanged", "corrected", "repaired"]


@dataclass(frozen=True)
class Enrolment:
    """A mount has one of `records` for each of its films. `sides` is what was assumed of a
    panoramic that has just been read.
    """

    source: str = field(repr=False)
    records: tuple[Record, ...]
    status: Status
    warnings: tuple[str, ...] = field(repr=False)
    model: ModelId
    sides: str = ""

    @property
    def record(self) -> Record:
        return self.records[0]

    def to_json(self) -> dict[str, Any]:
        return {
            "source": self.source,
            "person": self.record.person,
            "incident": self.record.incident,
            "status": self.status,
            "record": self.record.to_json(),
            "records": [each.to_json() for each in self.records],
            "sides": self.sides,
            **warnings_json(self.warnings),
            **self.model.to_json(),
        }


@dataclass(frozen=True)
class EnrolmentRequest:
    """An image that is to be enrolled, and what is said about it.

    `details` has fields of `PersonDetails`, or `acquired`, and replaces what the gallery holds.
    `sides` is its patient orientation, and `upload` the file itself, if it has no other home.
    """

    who: naming.Attribution
    incident: str
    phase: Phase
    acquired: date | None = field(repr=False)
    source: str = field(repr=False)
    sha256: str
    corrected: bool
    describer: Describer = field(repr=False)
    details: Mapping[str, Any] = field(default_factory=dict, repr=False)
    pixel_checksum: str = ""
    sides: str = ""
    upload: exhibits.Original | None = None

    def check(self, connection: sqlite3.Connection) -> Enrolment | None:
        """Raises `InputError` if it must be refused. Returns the enrolment if it is a repeat."""
        features.require_weights(connection, self.describer)
        incident = incident_name(connection, self.incident) or ""
        if (record := self._already(connection, incident)) is None:
            naming.check_attribution(connection, self.who, incident)
            return None
        renamed = record.person.casefold() != self.who.id.casefold()
        already = _already_words(record, incident)
        is_stated = self.who.explicit or (
            record.sha256 != self.sha256 and self.who.named_by != "file"
        )
        if (renamed and is_stated) or record.phase is not self.phase:
            raise InputError(
                f"{already}.", code="record-differs", remedy="If that is wrong, edit that record."
            )
        renamed |= record.incident != incident
        warnings: list[str] = (
            [Message("already-enrolled", f"{already}, and stays so.")] if renamed else []
        )
        if self.acquired and self.acquired != record.acquired and "acquired" not in self.details:
            warnings.append(
                Message("date-kept", "The record keeps its date.", "To change that, edit it.")
            )
        films = (
            e
            for e in self._same_image(connection)
            if (e.key, e.sha256) == (record.key, record.sha256)
        )
        return Enrolment(
            self.source, tuple(films), "unchanged", tuple(warnings), self.describer.model
        )

    def is_whole(self, connection: sqlite3.Connection, repeat: Enrolment) -> bool:
        stored, size = features.StoredRecords(connection), self.describer.network.features
        return all(stored.is_whole(each.number, size) for each in repeat.records)

    def write(
        self,
        connection: sqlite3.Connection,
        films: Sequence[Description],
        dentition: Dentition | None,
    ) -> Enrolment:
        """Checks again, since another writer may have come between. Only a panoramic has a
        `dentition`.
        """
        status: Status = "enrolled"
        if repeat := self.check(connection):
            numbers, warnings = [each.number for each in repeat.records], list(repeat.warnings)
            status = "corrected" if self.is_whole(connection, repeat) else "repaired"
            if status == "corrected" and not self._changes(connection, numbers, films):
                return self.with_details(connection, repeat)
            if len(numbers) != len(films):
                cause = (
                    f"It has {len(numbers)} records, but {len(films)} films are now found in it."
                )
                raise InputError(
                    cause, code="films-differ", remedy="Delete them, and enrol it again."
                )
            query = "UPDATE records SET corrected = ? WHERE number = ?"
            connection.executemany(query, [(self.corrected, number) for number in numbers])
        else:
            incident = incident_name(connection, self.incident) or ""
            warnings = naming.check_attribution(connection, self.who, incident)
            person = naming.person_number(connection, self.who, incident)
            warnings += (
                Message("already-enrolled", f"{_already_words(each, incident)}, too.")
                for each in {e.key: e for e in self._same_image(connection)[::-1]}.values()
                if each.incident != incident
            )
            numbers = [self._insert(connection, person) for _ in films]
            exhibits.forget(connection, self.sha256, incident, person)
        if self.upload:
            self.upload.keep(connection)
        for number, film in zip(numbers, films, strict=True):
            self._describe(connection, number, film, dentition)
            detail, model = (
                f"{self.phase} record {number} {status}",
                self.describer.model_of(film.scan),
            )
            audit(connection, "enroll", detail, record=number, sha256=self.sha256, model=model)
        records = tuple(read_record(connection, number) for number in numbers)
        said = tuple(warnings), self.describer.model, dentition.sides if dentition else ""
        return self.with_details(connection, Enrolment(self.source, records, status, *said))

    def _changes(
        self, connection: sqlite3.Connection, numbers: Sequence[int], films: Sequence[Description]
    ) -> bool:
        stored = map(features.StoredRecords(connection).scan, numbers)
        return self.corrected and [*map(pack_scan, stored)] != [pack_scan(e.scan) for e in films]

    def _describe(
        self,
        connection: sqlite3.Connection,
        number: int,
        film: Description,
        dentition: Dentition | None,
    ) -> None:
        place = "" if self.upload else storable(str(Path(self.source).absolute()))
        numbering = dentition.model if dentition else self.describer.model_of(film.scan)
        kind = INTRAORAL if film.scan.intraoral else PANORAMIC
        row = number, kind, place, self.sides, numbering.weights_sha256
        connection.execute("INSERT OR REPLACE INTO films VALUES (?, ?, ?, ?, ?, 0)", row)
        exposure = number, self.pixel_checksum
        connection.execute("INSERT OR REPLACE INTO exposures VALUES (?, ?)", exposure)
        features.write_description(connection, number, film, self.describer)
        keep_proposal(connection, number, film.scan, dentition.milk_teeth if dentition else ())

    def with_details(self, connection: sqlite3.Connection, enrolment: Enrolment) -> Enrolment:
        """Stores `details`, and warns where they contradict the file or an earlier table."""
        if not self.details:
            return enrolment
        record, before = enrolment.record, connection.total_changes
        person = owner_of(connection, record.number)
        old, details = vars(read_details(connection, person)), dict(self.details)
        acquired = details.pop("acquired", record.acquired)
        for each in enrolment.records:
            editing.edit_file(connection, each, acquired, each.phase)
        editing.edit_person(connection, person, details)
        warnings = [
            Message("details-changed", f"The {words} was {old[key]}, and is now {details[key]}.")
            for key, words in (("sex", "sex"), ("birth_date", "birth date"))
            if old[key] and details.get(key, old[key]) != old[key]
        ]
        is_corrected = enrolment.status == "unchanged" and connection.total_changes > before
        return replace(
            enrolment,
            records=tuple(read_record(connection, each.number) for each in enrolment.records),
            status="corrected" if is_corrected else enrolment.status,
            warnings=(*enrolment.warnings, *warnings),
        )

    def _same_image(self, connection: sqlite3.Connection) -> list[Record]:
        """The records of this file, and then those of its phase that have its pixels."""
        rows = connection.execute(
            "SELECT number, 0 FROM records WHERE sha256 = ?1 UNION SELECT number, 1 FROM exposures "
            "JOIN records ON number = record WHERE pixel_checksum = ?2 AND phase = ?3 "
            "AND sha256 != ?1 ORDER BY 2, 1",
            (self.sha256, self.pixel_checksum, self.phase.value),
        )
        return [read_record(connection, number) for number, _ in rows.fetchall()]

    def _already(self, connection: sqlite3.Connection, incident: str) -> Record | None:
        """One exposure is one person's. Someone may be missing in two incidents, but only the user
        can say so, by naming the incident, and the person if they have another id there.
        """
        same = sorted(self._same_image(connection), key=lambda each: each.incident != incident)
        for record in same:
            is_theirs = record.person.casefold() == self.who.id.casefold()
            if record.incident == incident:
                return None if is_theirs and record.sha256 != self.sha256 else record
            if not incident or not (is_theirs or self.who.explicit):
                return record
        return None

    def _insert(self, connection: sqlite3.Connection, person: int) -> int:
        acquired = self.acquired and self.acquired.isoformat()
        row = person, self.phase.value, acquired, storable(self.source), self.sha256, self.corrected
        cursor = connection.execute("INSERT INTO records VALUES (NULL, ?, ?, ?, ?, ?, ?)", row)
        return cursor.lastrowid or 0


def _already_words(record: Record, incident: str) -> str:
    where = f" in {record.incident or 'no incident'}" if record.incident != incident else ""
    return f"This image is already {record.person!r}'s {record.phase} record {record.number}{where}"
