"""What the gallery holds of someone, by its hashes, and which of it a conclusion rests on."""

import hashlib
import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from foveadent.gallery.model import Evidence, Phase
from foveadent.gallery.rows import PHASE

FILM, EXHIBIT, CHART, LINK = "film", "exhibit", "chart", "link"

_HELD = f"""
SELECT person, phase, '{FILM}' AS kind, sha256 FROM records
UNION ALL SELECT person, phase, '{EXHIBIT}', sha256 FROM exhibits
UNION ALL SELECT c.person, {PHASE}, '{CHART}', c.sha256
    FROM charts c JOIN people p ON p.number = c.person WHERE NOT replaced
UNION ALL SELECT r.person, r.phase, '{CHART}', c.sha256
    FROM charts c JOIN records r ON r.number = c.record WHERE NOT replaced
"""
# Whom a conclusion names, and whoever its image is enrolled as
_SIDES = f"""
SELECT c.number, c.person, c.query_sha256, {PHASE} AS phase, coalesce(c.remains, (
    SELECT number FROM (
        SELECT o.number, o.incident != p.incident AS is_elsewhere, h.kind
        FROM ({_HELD}) h JOIN people o ON o.number = h.person
        WHERE h.sha256 = c.query_sha256 AND o.number != c.person
    ) ORDER BY is_elsewhere, kind != '{FILM}', number LIMIT 1
)) AS other
FROM conclusions c JOIN people p ON p.number = c.person ORDER BY c.number
"""


def held_by(connection: sqlite3.Connection, people: Iterable[int]) -> dict[int, list[Evidence]]:
    held, numbers = defaultdict[int, list[Evidence]](list), list(people)
    if not numbers:  # The query would still read every record.
        return held
    query = f"SELECT * FROM ({_HELD}) WHERE person IN (SELECT value FROM json_each(?))"
    for person, phase, kind, sha256 in connection.execute(query, [json.dumps(numbers)]):
        held[person].append(Evidence(Phase(phase), kind, sha256))
    return held


def unheld(connection: sqlite3.Connection, hashes: Collection[str]) -> set[str]:
    """Those that nobody has."""
    query = f"SELECT sha256 FROM ({_HELD}) WHERE sha256 IN (SELECT value FROM json_each(?))"
    return set(hashes) - {row[0] for row in connection.execute(query, [json.dumps(list(hashes))])}


def bodies(connection: sqlite3.Connection) -> dict[int, list[int]]:
    """For each linked fragment, all the parts of its body."""
    parts = defaultdict(list)
    for person, body in connection.execute("SELECT person, body FROM fragments ORDER BY person"):
        parts[body].append(person)
    return {person: body for body in parts.values() if body[1:] for person in body}


def sides(connection: sqlite3.Connection) -> list[sqlite3.Row]:
    """Each conclusion's `number`, its `person` with their `phase`, and the `other`, if enrolled."""
    return connection.execute(_SIDES).fetchall()


def at_hand(
    connection: sqlite3.Connection, conclusions: Collection[sqlite3.Row]
) -> dict[int, set[Evidence]]:
    """What each of `sides` would rest on if it were drawn now: all of both, and of their body."""
    linked = bodies(connection)
    named = {n for row in conclusions for n in (row["person"], row["other"]) if n}
    held = held_by(connection, {*named, *linked})
    return {
        number: _of([person, other], Phase(phase).opposite, image, linked, held)
        for number, person, image, phase, other in conclusions
    }


def of_pair(
    connection: sqlite3.Connection, people: Sequence[int], phase: Phase, image: str
) -> set[Evidence]:
    """Of two `people`, or of one and an `image` of that `phase`, which is not enrolled."""
    linked = bodies(connection)
    return _of(people, phase, image, linked, held_by(connection, {*people, *linked}))


def rested_on(connection: sqlite3.Connection) -> dict[int, list[Evidence]]:
    found = defaultdict(list)
    for number, phase, kind, sha256 in connection.execute("SELECT * FROM evidence ORDER BY rowid"):
        found[number].append(Evidence(Phase(phase), kind, sha256))
    return found


def has_changed(then: Iterable[Evidence], now: Iterable[Evidence]) -> bool:
    """An exhibit that has become a record is still the file that the examiner saw."""
    return {(e.phase, e.sha256) for e in then} != {(e.phase, e.sha256) for e in now}


def write(connection: sqlite3.Connection, conclusion: int, items: Iterable[Evidence]) -> None:
    rows = ((conclusion, each.phase.value, each.kind, each.sha256) for each in sorted(items))
    connection.executemany("INSERT INTO evidence VALUES (?, ?, ?, ?)", rows)


def reconstruct(connection: sqlite3.Connection) -> None:
    """An earlier format kept no evidence. Its audit trail shows which films came later."""
    if not (conclusions := sides(connection)):
        return
    arrivals = connection.execute(
        "SELECT sha256, time, number, person FROM audit WHERE action = 'enroll' "
        "AND detail LIKE '% enrolled' OR action = 'edit' AND detail LIKE 'record %person'"
    ).fetchall()
    moments = connection.execute(
        "SELECT c.number, c.time, c.query_sha256, min(a.number) FROM conclusions c "
        "LEFT JOIN audit a ON a.action = 'conclude' AND a.person = c.person AND a.time >= c.time "
        "GROUP BY c.number"
    ).fetchall()
    current = at_hand(connection, conclusions)
    people = {row["number"]: (row["person"], row["other"]) for row in conclusions}
    for number, time, image, entry in moments:
        later = {
            row["sha256"]
            for row in arrivals
            if row["person"] in people[number]
            and (row["number"] > entry if entry else row["time"] > time)
        }
        connection.execute("INSERT INTO grounds VALUES (?, 0, NULL, '', '')", [number])
        write(connection, number, (e for e in current[number] if e.sha256 not in later - {image}))


def _of(
    pair: Sequence[int | None],
    phase: Phase,
    image: str,
    linked: Mapping[int, list[int]],
    held: Mapping[int, list[Evidence]],
) -> set[Evidence]:
    both = [linked.get(each, [each]) for each in pair if each]
    items = {item for body in both for person in body for item in held[person]}
    items |= {_link(body) for body in both if body[1:]}
    return items if both[1:] else {*items, Evidence(phase, FILM, image)}


def _link(body: list[int]) -> Evidence:
    return Evidence(Phase.POST_MORTEM, LINK, hashlib.sha256(json.dumps(body).encode()).hexdigest())
