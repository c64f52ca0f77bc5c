"""The part of the mouth that each intraoral film of a batch shows, by an option or by a table."""

from collections.abc import Sequence
from pathlib import Path

from foveadent.files.tables import TableError
from foveadent.labels.image_table import ImageTable
from foveadent.radiograph.region import parse_region

_HEADINGS = "region regions teeth tooth tooth_number tooth_numbers"


class Regions:
    """A row of the `table` comes before the `region` for all. Either overrules a file's codes."""

    def __init__(self, region: str | None, table: Path | None, images: Sequence[Path]) -> None:
        self._for_all = parse_region(region) if region else None
        self._table = table and ImageTable(table, columns=(), more={"region": _HEADINGS})
        if self._table:
            if "region" not in self._table.columns:
                raise TableError(f"{self._table.name} has no column named region. Add one.")
            self._table.expect(images)

    def of(self, image: Path) -> frozenset[int] | None:
        if not (self._table and (row := self._table.row_for(image)) and row.text("region")):
            return self._for_all
        with row.blamed():
            return parse_region(row.text("region"))

    def report_unused(self) -> None:
        if self._table:
            self._table.report_unused()
