"""A table of people: what its rows say of each, and their place on the gallery's lists."""

import re
import sqlite3
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from foveadent.errors import InputError, listed, warn
from foveadent.gallery.casework import editing
from foveadent.gallery.casework.details import parse_details
from foveadent.gallery.model import Phase
from foveadent.gallery.rows import clean_id, enter_person, id_key, name_words, person_row, phase_of
from foveadent.gallery.trail import audit
from foveadent.labels.image_table import ImageRow, ImageTable

_COLUMNS = "name", "given_name", "family_name", "sex", "birth_date", "age", "date", "image"
_OWN = {"phase": "phase", "region": "region"}
_PHASES = dict.fromkeys(["am", "antemortem", "missing", "missingperson"], Phase.ANTE_MORTEM)
_PHASES |= dict.fromkeys(["pm", "postmortem", "remains", "body"], Phase.POST_MORTEM)
_PREFIX = re.compile(r"([ap]m)(?![a-z])", re.IGNORECASE)


class PeopleTable(ImageTable):
    """`people` has each person's rows, by the `id_key`."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, needs=("id",), columns=_COLUMNS, more=_OWN)
        if self.other_headings:
            cause = f"{self.name}: these columns are not read: {listed(self.other_headings)}."
            warn("columns-passed-over", cause)
        self.people: dict[str, list[ImageRow]] = {}
        for row in self.rows:
            if id := id_key(row.text("id")):
                self.people.setdefault(id, []).append(row)
        prefixes = {id: _PHASES[found[1]] for id in self.people if (found := _PREFIX.match(id))}
        self._by_prefix = prefixes if len(set(prefixes.values())) > 1 else {}

    def details(self, id: str) -> dict[str, Any]:
        """The fields of `PersonDetails` that it gives."""
        return agreed(self.people[id], _details)

    def phase(self, id: str) -> Phase | None:
        """By its column. In a table with ids that begin with AM and with PM, those tell too."""
        stated: Phase | None = agreed(self.people[id], lambda r: {"phase": phase_in(r)}).get(
            "phase"
        )
        return stated or self._by_prefix.get(id)

    def enter(
        self, connection: sqlite3.Connection, id: str, spelled: str, incident: str, phase: Phase
    ) -> tuple[str, InputError | None]:
        """Lists them as `spelled`, even if their row is bad. Returns the status, and any fault."""
        before, fault = connection.total_changes, None
        is_new = not person_row(connection, clean_id(spelled), incident)
        person = enter_person(connection, spelled, incident, self._by_prefix.get(id, phase))
        if is_new:
            audit(connection, "list", "from a table", person=person)
        try:
            details, stated = self.details(id), self.phase(id)
            with self.people[id][0].blamed():
                editing.edit_person(connection, person, details)
                if stated and stated is not phase_of(connection, person):
                    editing.edit_person(connection, person, {}, phase=stated)
        except InputError as error:
            fault = error
        is_changed = connection.total_changes > before
        return "listed" if is_new else "corrected" if is_changed else "unchanged", fault


def agreed(rows: Iterable[ImageRow], read: Callable[[ImageRow], dict[str, Any]]) -> dict[str, Any]:
    """What one person's rows say, where they do not contradict each other."""
    said: dict[str, Any] = {}
    for row in rows:
        for key, value in read(row).items():
            if value and said.setdefault(key, value) != value:
                with row.blamed():
                    raise InputError(
                        f"the {key.replace('_', ' ')} differs from that in an earlier row for "
                        "this id. Keep one, or name each row's image in a column `image`.",
                        code="rows-differ",
                    )
    return said


def _details(row: ImageRow) -> dict[str, Any]:
    patient = row.patient
    with row.blamed():
        details = parse_details({"name": patient.name, "age": row.text("age")})
    return details | {"sex": patient.sex, "birth_date": patient.birth_date}


def phase_in(row: ImageRow) -> Phase | None:
    text = row.text("phase")
    phase = _PHASES.get("".join(name_words(text)))
    if text and not phase:
        with row.blamed():
            raise InputError(f"{text[:40]!r} is not a phase. Write AM or PM.", code="bad-details")
    return phase
