"""Rows for the terminal, in columns or as JSON."""

import json
from collections.abc import Iterable
from typing import Any

import click

from foveadent.files.names import printable
from foveadent.files.text_table import text_table


def print_rows(rows: Iterable[dict[str, Any]], *, as_json: bool = False) -> None:
    table = list(rows)
    if as_json:
        lines = [json.dumps(row) for row in table]
    else:
        lines = [printable(line) for line in _in_columns(table)] if table else ["None."]
    for line in lines:
        click.echo(line)


def _in_columns(table: list[dict[str, Any]]) -> list[str]:
    cells = [list(table[0]), *([_cell(*item) for item in row.items()] for row in table)]
    return text_table(cells, left=None).split("\n")


def _cell(column: str, value: object) -> str:
    text = " ".join(str(value or "-").split())
    return text[:12] if column.endswith("sha256") else text
