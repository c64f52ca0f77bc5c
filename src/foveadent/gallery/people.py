"""Reads people with their records and exhibits, and who of them a search cannot reach."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

from foveadent.errors import InputError, Message, listed
from foveadent.gallery import evidence
from foveadent.gallery.casework import exhibits
from foveadent.gallery.casework.conclusions import Conclusions, read_conclusions
from foveadent.gallery.casework.details import DETAILS, WITH_DETAILS, details_in
from foveadent.gallery.model import PANORAMIC, Person, PersonKey, Phase, Record, holdings
from foveadent.gallery.rows import PHASE

_RECORDS = (
    "SELECT r.*, p.id, p.incident, f.kind FROM records r JOIN people p ON p.number = r.person "
    "LEFT JOIN films f ON f.record = r.number"
)
_CHARTED = """
SELECT person FROM charts WHERE NOT replaced AND EXISTS (
    SELECT 1 FROM json_each(iif(json_valid(teeth), teeth, '{}'))
    WHERE value NOT IN ('no information', 'lost after death')
)"""


def read_people(connection: sqlite3.Connection, condition: str, value: object) -> list[Person]:
    """Those of the people `p` who meet the `condition`, which takes one `value`."""
    own: dict[str, dict[Any, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for remains, person in Conclusions(read_conclusions(connection)).identified():
        own["identities"][remains].append(person.id)
        own["identities"][person].append(remains.id)
    query = f"{_RECORDS} WHERE {condition} ORDER BY r.acquired, r.number"
    for record in map(_record, connection.execute(query, [value])):
        own["records"][record.key].append(record)
    for exhibit in exhibits.read_exhibits(connection, f"e.person AND {condition}", value):
        own["exhibits"][exhibit.person, exhibit.incident].append(exhibit)
    linked = evidence.bodies(connection)
    charts = Counter(
        row[0]
        for row in connection.execute(
            "SELECT coalesce(c.person, r.person) FROM charts c "
            "LEFT JOIN records r ON r.number = c.record WHERE NOT replaced"
        )
    )
    ids = dict(
        connection.execute("SELECT number, id FROM people JOIN fragments ON person = number")
    )
    rows = connection.execute(
        f"SELECT p.number, p.id, p.incident, {DETAILS}, l.phase FROM people p {WITH_DETAILS} "
        f"LEFT JOIN listings l ON l.person = p.number WHERE {condition} "
        "ORDER BY p.incident, p.folded",
        [value],
    )
    return [
        Person(
            *key,
            tuple(own["records"][key]),
            details_in(row),
            tuple(own["identities"][key]),
            tuple(own["exhibits"][key]),
            tuple(ids[part] for part in linked.get(row["number"], ()) if part != row["number"]),
            row["phase"] and Phase(row["phase"]),
            charts[row["number"]],
        )
        for row in rows
        for key in [(row["id"], row["incident"])]
    ]


def read_person(connection: sqlite3.Connection, number: int) -> Person:
    return read_people(connection, "p.number = ?", number)[0]


def read_record(connection: sqlite3.Connection, number: int) -> Record:
    row = connection.execute(f"{_RECORDS} WHERE r.number = ?", [number]).fetchone()
    if row is None:
        raise InputError(f"There is no record {number}.", code="no-such-person", remedy="Check it.")
    return _record(row)


class Unsearched(NamedTuple):
    """Someone without a film or a chart to search, and what the gallery `holds` of them."""

    person: str
    incident: str
    holds: str


@dataclass(frozen=True)
class Coverage:
    """How many of the missing people, or of the remains, are `searched` by film, who else is
    `by_chart`, and who is left.
    """

    phase: Phase
    searched: int
    by_chart: tuple[str, ...] = field(repr=False)
    unsearched: tuple[Unsearched, ...] = field(repr=False)
    unassigned: tuple[str, ...] = field(repr=False)  # The sources of files that are nobody's

    @property
    def total(self) -> int:
        return self.searched + len(self.by_chart) + len(self.unsearched)

    @property
    def words(self) -> str:
        who = "missing people" if self.phase is Phase.ANTE_MORTEM else "sets of remains"
        more = f", and {len(self.by_chart)} more by chart" if self.by_chart else ""
        return f"{self.searched} of {self.total} {who} could be searched by film{more}."

    @property
    def warnings(self) -> list[str]:
        found: list[str] = []
        if self.unsearched:
            ids = listed(each.person for each in self.unsearched)
            cause = f"{self.words} These were not searched: {ids}."
            found.append(Message("not-searched", cause, "Compare their records by other means."))
        if self.unassigned:
            cause = (
                f"Nobody has said whose these {self.phase} files are, so the lists may lack "
                f"someone: {listed(self.unassigned)}."
            )
            found.append(Message("files-unassigned", cause, "Give each to its person."))
        return found

    def to_json(self) -> dict[str, Any]:
        return {
            "searched": self.searched,
            "total": self.total,
            "by_chart": list(self.by_chart),
            "not_searched": [each._asdict() for each in self.unsearched],
            "unassigned_files": list(self.unassigned),
            "words": self.words,
        }


def coverage(
    connection: sqlite3.Connection,
    phase: Phase,
    incident: str | None,
    damaged: Collection[int] = (),
    but: Collection[PersonKey] = (),
    unread: Collection[int] = (),
) -> Coverage:
    """`damaged` are the records that could not be read, and `unread` those of a kind that the model
    does not know. The people in `but` were not asked for.
    """
    films = "SELECT number FROM records WHERE person = p.number AND phase = :phase"
    lost, left_out = (", ".join(map(str, each)) for each in (damaged, {*damaged, *unread}))
    scope = {"phase": phase.value, "incident": incident}
    within = "FROM people p WHERE incident = coalesce(:incident, incident)"
    # Only those who were not searched are read, since the others may be 100,000.
    others = connection.execute(
        f"SELECT number, id, incident, EXISTS ({films} AND number IN ({lost})) AS is_damaged, "
        f"EXISTS ({films}) OR {PHASE} = :phase AS is_due {within} "
        "AND number IN (SELECT number FROM people EXCEPT SELECT person FROM records "
        f"WHERE phase = :phase AND number NOT IN ({left_out}) ORDER BY 1) "
        "ORDER BY incident, folded",
        scope,
    ).fetchall()
    everyone = connection.execute(f"SELECT count(*) {within}", scope).fetchone()[0]
    unasked = {key for key in but if _is_within(connection, key, incident)}
    asked = [row for row in others if (row["id"], row["incident"]) not in unasked]
    rest = [row for row in asked if row["is_due"]]
    charted = {row[0] for row in connection.execute(_CHARTED)}
    by_chart = tuple(row["id"] for row in rest if row["number"] in charted)
    rest = [row for row in rest if row["number"] not in charted]
    held = evidence.held_by(connection, (row["number"] for row in rest))
    unsearched = (
        Unsearched(
            id, within, "a damaged record" if is_damaged else holdings(e.kind for e in held[n])
        )
        for n, id, within, is_damaged, _ in rest
    )
    strays = (e.source for e in exhibits.unassigned(connection, incident) if e.phase is phase)
    searched = everyone - len(unasked) - len(asked)
    return Coverage(phase, searched, by_chart, tuple(unsearched), tuple(strays))


def _is_within(connection: sqlite3.Connection, key: PersonKey, incident: str | None) -> bool:
    query = "SELECT 1 FROM people WHERE id = ? AND incident = ?"
    return incident in (None, key.incident) and bool(connection.execute(query, key).fetchone())


def _record(row: sqlite3.Row) -> Record:
    return Record(
        row["number"],
        row["id"],
        row["incident"],
        Phase(row["phase"]),
        row["acquired"] and date.fromisoformat(row["acquired"]),
        row["source"],
        row["sha256"],
        bool(row["corrected"]),
        row["kind"] or PANORAMIC,
    )
