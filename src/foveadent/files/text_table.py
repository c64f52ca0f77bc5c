"""Rows of text in columns."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest

from tabulate import tabulate


def text_table(
    rows: Iterable[Sequence[str]], *, left: int | None = 1, markdown: bool = False
) -> str:
    """The first `left` columns are flush left (None: all), and the rest, being figures, right.

    A short row is filled with empty cells. In Markdown, the first row is the header.
    """
    columns = list(zip_longest(*rows, fillvalue=""))
    return tabulate(
        zip(*columns, strict=True),
        headers="firstrow" if markdown else (),
        tablefmt="github" if markdown else "plain",
        colalign=["left" if left is None or n < left else "right" for n in range(len(columns))],
        disable_numparse=True,
        preserve_whitespace=True,
    )
