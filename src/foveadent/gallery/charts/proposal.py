"""The chart that a film proposes. None of it counts as a person's word until confirmed."""

import json
import sqlite3
from collections.abc import Collection, Iterable

from foveadent.foid.dental_work import Work, dental_work
from foveadent.foid.normalisation import MEAN_POINTS, in_view
from foveadent.foid.scan import TEETH, Scan
from foveadent.gallery.charts.chart import Chart
from foveadent.gallery.charts.state import Kind, Mark, ToothState
from foveadent.panoramic.notation import FDI_NUMBERS, MILK, kind_of, place_of

_KINDS = {
    Work.FILLING: Kind.FILLED,
    Work.CROWN: Kind.CROWN,
    Work.IMPLANT: Kind.IMPLANT,
    Work.PONTIC: Kind.PONTIC,
}


def keep_proposal(
    connection: sqlite3.Connection, record: int, scan: Scan, milk: Iterable[int] | None
) -> None:
    """`milk` teeth of None are those of the record's earlier proposal."""
    if milk is None:
        query = "SELECT CAST(key AS INTEGER) FROM proposals, json_each(teeth) WHERE record = ?"
        milk = [tooth for (tooth,) in connection.execute(query, [record]) if kind_of(tooth) == MILK]
    row = record, json.dumps(Chart(proposed_teeth(scan, milk)).words)
    connection.execute("INSERT OR REPLACE INTO proposals VALUES (?, ?)", row)


def proposed_teeth(scan: Scan, milk: Iterable[int] = ()) -> dict[int, ToothState]:
    """A scan lacks its `milk` teeth. "Present" stands for a tooth that shows no restoration.

    An intraoral film proposes nothing, since its teeth are too often numbered as their neighbours.
    """
    if scan.intraoral:
        return {}
    shown, work, teeth = in_view(scan.pixels, MEAN_POINTS[:TEETH]), dental_work(scan), {}
    for slot, place in enumerate(FDI_NUMBERS):
        if scan.present[slot]:
            teeth[place] = _state(work.get(place, ()))
        else:
            kind = Kind.MISSING if shown[slot] and place not in scan.out_of_view else Kind.UNKNOWN
            teeth[place] = ToothState(kind, proposed=True)
    for tooth in milk:
        teeth[tooth] = ToothState(Kind.PRESENT, milk=True, proposed=True)
        if teeth[place_of(tooth)].kind in (Kind.PRESENT, Kind.FILLED, Kind.CROWN):
            teeth[place_of(tooth)] = ToothState(Kind.UNERUPTED, proposed=True)
    return teeth


def _state(work: Collection[Work]) -> ToothState:
    kind = next((_KINDS[each] for each in work if each in _KINDS), Kind.PRESENT)
    marks = frozenset([Mark.ROOT_FILLING] if Work.ROOT_FILLING in work else [])
    return ToothState(kind, marks=marks, proposed=True)
