"""Takes in all that a team was sent, so that no file is lost and nobody is left off the lists."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

from foveadent.batch import Result
from foveadent.errors import InputError, Message, StorageError, listed, warn, warnings_json
from foveadent.gallery import evidence, naming
from foveadent.gallery.casework import editing, exhibits
from foveadent.gallery.casework.details import is_future
from foveadent.gallery.casework.exhibits import Original
from foveadent.gallery.model import Phase
from foveadent.gallery.roster import Roster
from foveadent.gallery.rows import one_incident, person_row, phase_of
from foveadent.gallery.store import Gallery
from foveadent.radiograph import Radiograph

# Such a file is sound, and only of no use to a search.
_NOT_SEARCHABLE = (
    "not-a-panoramic",
    "not-intraoral",
    "no-intraoral-model",
    "wrong-view",
    "no-key-points",
)


class Intake:
    """For one batch. Each method returns a result with a `status`, or with an `error`."""

    def __init__(self, gallery: Gallery, roster: Roster, phase: Phase, incident: str) -> None:
        self._gallery, self._roster, self._phase = gallery, roster, phase
        with gallery.database.reading() as connection:
            self._incident = one_incident(connection, incident)
        roster.recall(gallery.people(incident=self._incident))

    def image(
        self, path: Path, read: Callable[[Path], Radiograph], enroll: Callable[..., Any]
    ) -> Result:
        """`enroll` is `Identifier.enroll`. What it cannot take becomes an exhibit."""
        try:
            radiograph = read(path)
        except InputError as error:
            return self._kept(path, None, error)
        try:
            about = {"phase": self._phase} | self._roster.about(path, radiograph)
        except InputError as error:
            return self._stray(path, error)
        try:
            result: Result = enroll(radiograph, incident=self._incident, **about).to_json()
        except InputError as error:
            if error.code in _NOT_SEARCHABLE:
                return self._kept(path, radiograph, error)
            if error.code == "person-unknown":
                return self._stray(path, error)
            raise
        return result

    def document(self, path: Path) -> Result:
        file = Original.read(path)
        if not (about := self._roster.about_document(path)):
            return self._attach(file, None, {}, "")
        return self._attach(file, naming.attribute(_facts(file), about["person"]), about, "")

    def rows(self, *, all: bool) -> Iterator[Result]:
        """Puts everyone in the table on the lists. Gives the refusals, and with `all` the rest."""
        if not (table := self._roster.table):
            return
        results, others = [], []
        with self._gallery.database.writing() as connection:
            for id, rows in table.people.items():
                person, source = self._roster.spelling(id), f"{table.name}, line {rows[0].line}"
                try:
                    status, fault = table.enter(connection, id, person, self._incident, self._phase)
                except InputError as error:
                    results.append(_refusal(source, error.message))
                    continue
                number = person_row(connection, person, self._incident)
                assert number
                if fault and id in self._roster.unused:
                    results.append(_refusal(source, fault.message, f"{person} is listed."))
                elif all:
                    said = {"person": person, "incident": self._incident, "status": status}
                    results.append({"source": source, **said, **warnings_json(())})
                is_other = phase_of(connection, number["number"]) is not self._phase
                if is_other and not fault and id in self._roster.unused and not table.phase(id):
                    others.append(person)
        if others:
            cause = f"These are listed as {self._phase.opposite}, and stay so: {listed(others)}."
            warn("phase-kept", cause, "To change that, give the table a column `phase`.")
        if not all:
            self._roster.report_unused()
        yield from results

    def _kept(self, path: Path, radiograph: Radiograph | None, why: InputError) -> Result:
        """An image that cannot be read is kept too, and is refused so that someone asks again."""
        file = _original(path, why)
        facts = radiograph or _facts(file)
        try:
            about = self._roster.about(path, facts)
            who = naming.attribute(facts, about["person"])
            if not (acquired := about["acquired"] or facts.acquired) or is_future(acquired):
                acquired = None
            result = self._attach(file, who, about | {"acquired": acquired}, why.message.cause)
        except StorageError:
            raise
        except InputError as error:
            if error.code == "record-differs":
                raise
            return self._stray(path, why)
        kept = f"It is kept as exhibit {result['exhibit']['number']} of {result['person']}."
        if radiograph is None:
            return result | _refusal(file.source, why.message, kept)
        unsearched = Message(
            why.code, f"It is not searched. {why.message.cause}", why.message.remedy
        )
        return result | warnings_json([unsearched, *result["warnings"]])

    def _stray(self, path: Path, why: InputError) -> Result:
        file = _original(path, why)
        with self._gallery.database.reading() as connection:
            is_known = not evidence.unheld(connection, [file.sha256])
            strays = exhibits.unassigned(connection, self._incident)
        if is_known and file.sha256 not in (each.sha256 for each in strays):
            raise why
        result = self._attach(file, None, {}, "It was refused.")
        kept = f"It is kept as exhibit {result['exhibit']['number']}, which is nobody's yet."
        return {"exhibit": result["exhibit"]} | _refusal(file.source, why.message, kept)

    def _attach(
        self, file: Original, who: naming.Attribution | None, about: dict[str, Any], note: str
    ) -> Result:
        details = dict(about.get("details", {}))
        acquired: date | None = details.pop("acquired", about.get("acquired"))
        phase, person, warnings = about.get("phase", self._phase), None, file.warnings
        with self._gallery.database.writing() as connection:
            if who:
                who, more = naming.owner_of_exhibit(connection, who, self._incident, phase, file)
                person = naming.person_number(connection, who, self._incident)
                warnings += more
            else:
                cause = "Nobody has said whose it is."
                warnings.append(Message("files-unassigned", cause, "Give it to its person."))
            place = person, self._incident, phase, acquired, note
            exhibit, is_new = exhibits.attach(connection, file, *place)
            if person:
                editing.edit_person(connection, person, details)
        return {
            "source": file.source,
            "person": exhibit.person,
            "incident": exhibit.incident,
            "status": "attached" if is_new else "unchanged",
            "exhibit": exhibit.to_json(),
            **warnings_json(warnings),
        }


def _original(path: Path, why: InputError) -> Original:
    """What is no file, or cannot be opened, is only refused."""
    with suppress(InputError, OSError):
        if (file := Original.read(path)).size:
            return file
    raise why


def _facts(file: Original) -> naming.Unread:
    return naming.Unread(file.source, file.sha256)


def _refusal(source: str, why: Message, outcome: str = "") -> Result:
    error = Message(why.code, f"{why.cause} {outcome}".strip(), why.remedy)
    return {"source": source, "error": error, "code": why.code}
