"""Shortlists as words, reports, JSON and one table; and embeddings, where there is no gallery."""

from collections.abc import Sequence
from pathlib import Path

from foveadent.batch import Result
from foveadent.errors import warnings_json
from foveadent.export.identity.report import shortlist_html
from foveadent.export.writers.folder import FolderWriter, Rendered, Table
from foveadent.foid.describer import Description
from foveadent.gallery.shortlist import Shortlist
from foveadent.provenance import ModelId
from foveadent.radiograph import Radiograph

_PAGE = ".candidates.html"
CHART_COLUMNS = "chart_rank", "chart_weight", "chart_agree", "chart_explainable", "chart_conflicts"
_COLUMNS = (
    *("rank", "person", "incident", "score", "convincing", "mirrored", "keypoints", "conclusion"),
    *("error", "conclusions", "discrepancies", "identified_as", *CHART_COLUMNS),
    *("extent", "sides"),
)


class ShortlistWriter(FolderWriter):
    ending = ".candidates.json"

    def __init__(
        self, out: Path | None, inputs: Sequence[Path], *, universal: bool = False
    ) -> None:
        super().__init__(out, inputs)
        self._universal = universal
        self.table = Table("candidates.csv", _COLUMNS, _rows, lists_refusals_alone=True)

    def render(self, shortlist: Shortlist) -> Rendered:
        rendered = Rendered(shortlist.to_json(), {})
        if self.folder:
            rendered.files[_PAGE] = shortlist_html(shortlist, universal=self._universal)
        return rendered

    def store(self, rendered: Rendered) -> Result:
        paths = self.write_files(rendered)
        return rendered.result | ({"report": str(paths[_PAGE])} if paths else {})

    def words(self, result: Result) -> str:
        outcome = "a convincing candidate" if result["convincing"] else "no convincing candidate"
        needed = f", convincing from {result['threshold']:.3f}" if result["threshold"] else ""
        lines = [f"{result['source']}: {outcome} (records searched: {result['records']}{needed})"]
        lines += [_line(rank, each) for rank, each in enumerate(result["candidates"], 1)]
        lines += [
            f"  By chart: {each['person']}, {chart_words(each)}" for each in result["by_chart"]
        ]
        lines += [f"  {result['sides']}"] if result["sides"] else []
        lines += [f"  Warning: {warning}" for warning in result["warnings"]]
        if "not-searched" not in result["warning_codes"]:
            lines.append(f"  {result['coverage']['words']}")
        lines += [f"  Report: {result['report']}"] if "report" in result else []
        return "\n".join([*lines, f"  {result['notice']}"])


def _rows(result: Result) -> list[Result]:
    """A search that found nobody still has a row, for its warnings."""
    ranked = enumerate(result["candidates"], 1)
    rows = [
        each | _casework(each) | {"rank": rank, "sides": result.get("sides")}
        for rank, each in ranked
    ]
    listed = {(row["person"], row["incident"]) for row in rows}
    for match in result.get("by_chart", ()):
        if (key := (match["person"], match["incident"])) not in listed:
            only = {"person": key[0], "incident": key[1], "discrepancies": match["discrepancies"]}
            rows.append(only | _casework(only | {"chart": match}))
    return rows or [{}]


def _casework(candidate: Result) -> Result:
    lists = {key: "; ".join(candidate.get(key, ())) for key in ("discrepancies", "identified_as")}
    return lists | {"conclusions": conclusion_words(candidate)} | chart_cells(candidate)


def chart_cells(pair: Result) -> Result:
    match = pair.get("chart") or {}
    return {column: match.get(column.removeprefix("chart_")) for column in CHART_COLUMNS}


def chart_words(match: Result) -> str:
    words = "rank {rank} of {among}, weight {weight:.1f}, {agree} agree, {conflicts} in conflict"
    return ", ".join([words.format_map(match), *["in part proposed"] * match["proposed"]])


def conclusion_words(pair: Result) -> str:
    """An earlier release's result has no `words`."""
    said = pair.get("conclusions", ())
    return "; ".join(c.get("words") or f"{c['verdict']} ({c['examiner']})" for c in said)


def _line(rank: int, candidate: Result) -> str:
    notes = [
        candidate["incident"],
        candidate["convincing"] and "convincing",
        candidate["extent"] == "intraoral" and "by intraoral films",
        candidate["convincing"] and candidate["mirrored"] and "mirrored",
        *candidate["discrepancies"],
        candidate["conclusions"] and f"examiner: {conclusion_words(candidate)}",
        *(f"identified as {other}" for other in candidate["identified_as"]),
    ]
    line = f"{rank:4}  {candidate['score']:.3f}  {candidate['person']}"
    return f"{line}  {', '.join(filter(None, notes))}".rstrip()


class EmbeddingWriter(FolderWriter):
    ending = ".embedding.json"

    def __init__(self, out: Path | str, inputs: Sequence[Path], model: ModelId) -> None:
        super().__init__(out, inputs)
        self._model = model

    def render(self, radiograph: Radiograph, description: Description) -> Rendered:
        result = {"source": radiograph.source, **description.to_json(), **self._model.to_json()}
        result |= {"format": "foveadent-embedding", "version": 2}
        return Rendered(result | warnings_json(description.warnings), {})

    def store(self, rendered: Rendered) -> Result:
        path = self.write_files(rendered)[self.ending]
        return {"file": str(path), **warnings_json(rendered.result["warnings"])}

    def words(self, result: Result) -> str:
        return str(result["file"])
