"""A reconciliation's words, pages, tables and JSON."""

import json
from collections import defaultdict
from collections.abc import Iterator
from hashlib import sha256
from itertools import groupby, product
from pathlib import Path
from typing import Any

from foveadent.batch import Result
from foveadent.errors import Message, warnings_json
from foveadent.export.formats.result_folder import ResultFolder, safe_name
from foveadent.export.formats.spreadsheet import csv_bytes, warning_cells
from foveadent.export.formats.typesetting import render_page
from foveadent.export.identity.report import chart_evidence, shortlist_html
from foveadent.export.writers.shortlist import (
    CHART_COLUMNS,
    chart_cells,
    chart_words,
    conclusion_words,
)
from foveadent.gallery import Phase, Record
from foveadent.gallery.casework.conclusions import CONCLUSION_COLUMNS, conclusion_row
from foveadent.gallery.charts.match import NOT_CALIBRATED
from foveadent.gallery.reconciliation import Reconciliation
from foveadent.gallery.shortlist import NOT_AN_IDENTIFICATION, Shortlist

_COLUMNS = (
    *("remains", "person", "score", "convincing", "mirrored", "to_review", "verdict"),
    *("conclusions", "discrepancies", "conflicts", *warning_cells({}), *CHART_COLUMNS),
)
_EXTENTS = {"whole": "a whole mouth", "fragment": "a fragment", "intraoral": "intraoral films"}
_EXTENTS |= {each: each for each in ("one side", "one jaw")}
_MOST_CHARTS = 3  # That are drawn for one set of remains


class ReconciliationWriter:
    """Writes nothing if `out` is None."""

    def __init__(self, out: Path | None, *, universal: bool = False) -> None:
        self._folder, self._universal = out and ResultFolder(out, []), universal
        self._reports: dict[str, list[str]] = defaultdict(list)
        self._warnings: dict[str, list[str]] = defaultdict(list)

    def add(self, record: Record, shortlist: Shortlist) -> None:
        """For the `each` of `Identifier.reconcile`, so that no search need stay in memory."""
        self._warnings[record.person] += shortlist.warnings
        if self._folder:
            caption = f"Remains {record.person}"
            page = shortlist_html(shortlist, universal=self._universal, caption=caption)
            path = self._folder.write(f"record-{record.number}.html", page)
            self._reports[record.person].append(path.name)

    def store(self, reconciliation: Reconciliation) -> Result:
        result, folder = reconciliation.to_json(), self._folder
        if not folder:
            return result
        pairings = ([row[column] for column in _COLUMNS] for row in self._rows(result))
        folder.write("reconciliation.csv", csv_bytes(_COLUMNS, pairings))
        conclusions = (list(conclusion_row(each).values()) for each in reconciliation.conclusions)
        folder.write("conclusions.csv", csv_bytes(CONCLUSION_COLUMNS, conclusions))
        folder.write("reconciliation.json", json.dumps(result, indent=2) + "\n")
        page = render_page(
            "reconciliation.html",
            result=reconciliation,
            reports=self._reports,
            charts=dict(self._chart_pages(reconciliation, folder)),
            not_calibrated=NOT_CALIBRATED,
            extents=_EXTENTS,
            disclaimer=NOT_AN_IDENTIFICATION,
        )
        return result | {"report": str(folder.write("reconciliation.html", page))}

    def words(self, result: Result) -> str:
        lines = [
            _pairing_words(each)
            for _, own in groupby(result["pairings"], lambda each: each["remains"])
            for place, each in enumerate(own)
            if each["convincing"]
            or each["conclusions"]
            or (not place and (each["chart"] or each["extent"] == "intraoral"))
        ]
        lines += [
            f"Identified by the examiners: {pair['remains']} is {pair['person']}"
            for pair in result["identified"]
        ]
        lines += [
            f"Conflict between {', '.join(c['remains'])} and {', '.join(c['people'])}. {c['cause']}"
            for c in result["conflicts"]
        ]
        lines += [
            f"{who.title()} with no convincing candidate: {', '.join(ids)}"
            for who in ("remains", "people")
            if (ids := result[f"unmatched_{who}"])
        ]
        lines += [side["words"] for side in result["coverage"].values() if not side["not_searched"]]
        lines += [*(f"Warning: {warning}" for warning in result["warnings"]), result["notice"]]
        lines += [f"Report: {result['report']}"] if "report" in result else []
        return "\n".join(lines)

    def _chart_pages(
        self, found: Reconciliation, folder: ResultFolder
    ) -> Iterator[tuple[str, str]]:
        for remains, own in groupby(found.pairings, lambda each: each.remains):
            if matches := [each.chart for each in own if each.chart][:_MOST_CHARTS]:
                page = render_page(
                    "charts.html",
                    remains=remains,
                    charts=chart_evidence(matches, self._universal),
                    coverage=found.coverage[Phase.ANTE_MORTEM],
                    model=found.model,
                    not_calibrated=NOT_CALIBRATED,
                    disclaimer=NOT_AN_IDENTIFICATION,
                )
                mark = sha256(remains.encode()).hexdigest()[:6]  # Two ids may have one safe name.
                name = f"charts-{safe_name(remains[:40])}-{mark}.html"
                yield remains, folder.write(name, page).name

    def _rows(self, result: Result) -> Iterator[Result]:
        """Each has the warnings of its remains' searches, and of records that none could use."""
        causes = defaultdict(list)
        for conflict in result["conflicts"]:
            for pair in product(conflict["remains"], conflict["people"]):
                causes[pair].append(conflict["cause"])
        damaged = [each for each in result["warnings"] if Message.of(each).code == "damaged-record"]
        for each in result["pairings"]:
            warnings = dict.fromkeys([*self._warnings[each["remains"]], *damaged])
            yield {
                **each,
                "conclusions": conclusion_words(each),
                "discrepancies": "; ".join(each["discrepancies"]),
                "conflicts": " ".join(causes[each["remains"], each["person"]]),
                **warning_cells(warnings_json(warnings)),
                **chart_cells(each),
            }


def _pairing_words(pairing: Result) -> str:
    score, convincing = pairing["score"], pairing["convincing"]
    notes: list[Any] = [
        f"{score:.3f}" if score is not None else not pairing["chart"] and "not compared",
        score is not None and not convincing and "not convincing",
        pairing["extent"] == "intraoral" and "by intraoral films",
        pairing["mirrored"] and convincing and "mirrored",
        pairing["to_review"] and f"teeth to review: {pairing['to_review']}",
        pairing["chart"] and f"by chart {chart_words(pairing['chart'])}",
        pairing["conclusions"] and f"examiner: {conclusion_words(pairing)}",
    ]
    return f"{pairing['remains']}: {pairing['person']}, {', '.join(filter(None, notes))}"
