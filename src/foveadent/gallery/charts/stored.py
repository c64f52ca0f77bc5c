"""Reads the gallery's charts and its films' proposals, and checks them."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

from foveadent.errors import InputError, Message
from foveadent.gallery.charts.chart import Chart, parse_teeth
from foveadent.gallery.model import PersonKey, Phase
from foveadent.gallery.rows import PHASE

Holder = tuple[PersonKey, Phase]  # One id may have films of both phases.

CHARTS = f"""
SELECT c.*, p.number AS owner, p.id, p.incident, coalesce(r.phase, {PHASE}) AS phase
FROM charts c LEFT JOIN records r ON r.number = c.record
CROSS JOIN people p ON p.number = coalesce(c.person, r.person)
"""
_UNCONFIRMED = """
SELECT r.number, r.phase, r.acquired, p.id, p.incident, o.teeth
FROM records r JOIN people p ON p.number = r.person LEFT JOIN proposals o ON o.record = r.number
WHERE NOT EXISTS (SELECT 1 FROM charts WHERE record = r.number AND NOT replaced)
"""


class StoredCharts:
    """Within one transaction. `warnings` name the charts that could not be read."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self.warnings: list[str] = []

    def written(self, condition: str, *values: object) -> dict[Holder, list[Chart]]:
        """Of the people `p` who meet the `condition`, with the charts that were replaced."""
        found = defaultdict(list)
        query = f"{CHARTS} WHERE {condition} ORDER BY p.incident, p.folded, c.number"
        for row in self._connection.execute(query, values):
            if chart := chart_in(row):
                found[_holder(row)].append(chart)
            elif not row["replaced"]:
                cause = f"Chart {row['number']}, of {row['id']}, is damaged and was left out."
                self.warnings.append(Message("damaged-chart", cause, "Enrol it again."))
        return found

    def with_proposals(self, condition: str, *values: object) -> dict[Holder, list[Chart]]:
        """Also what each film proposes that nobody has confirmed."""
        found = self.written(condition, *values)
        for row in self._connection.execute(f"{_UNCONFIRMED} AND {condition}", values).fetchall():
            with suppress(InputError):  # A search by film tells of a damaged record.
                found[_holder(row)].append(self._proposal(row))
        return found

    def _proposal(self, row: sqlite3.Row) -> Chart:
        teeth = None
        with suppress(ValueError, TypeError, AttributeError):
            teeth = parse_teeth(json.loads(row["teeth"]), proposed=True)
        if teeth is None:
            # Only here, since these load the libraries of the models.
            from foveadent.gallery.charts.proposal import proposed_teeth
            from foveadent.gallery.features import StoredRecords

            teeth = proposed_teeth(StoredRecords(self._connection).scan(row["number"]))
        number = row["number"]
        return Chart(teeth, _date(row["acquired"]), f"record {number}", record=number)


def chart_in(row: sqlite3.Row) -> Chart | None:
    """None if it is damaged."""
    with suppress(ValueError, TypeError, AttributeError):
        teeth, facts = parse_teeth(json.loads(row["teeth"])), (row["source"], row["examiner"])
        own = row["number"], row["record"], bool(row["replaced"])
        return Chart(teeth, _date(row["charted"]), *facts, *own)
    return None


def faults(connection: sqlite3.Connection) -> Iterator[str]:
    """The charts that are not as the audit trail recorded them. The faults name nobody."""
    entries = connection.execute(
        "SELECT detail, sha256 FROM audit WHERE action = 'chart' ORDER BY number"
    ).fetchall()
    latest = {detail.split()[1]: (detail.split()[2], sha256) for detail, sha256 in entries}
    for row in connection.execute("SELECT * FROM charts"):
        chart, (step, sha256) = chart_in(row), latest.get(str(row["number"]), ("", ""))
        stands = step in ("enrolled", "confirmed")
        if not chart or not chart.sha256 == row["sha256"] == sha256 or chart.replaced == stands:
            yield f"Chart {row['number']} is not as the audit trail recorded it."


def _holder(row: sqlite3.Row) -> Holder:
    return PersonKey(row["id"], row["incident"]), Phase(row["phase"])


def _date(text: str | None) -> date | None:
    return date.fromisoformat(text) if text else None
