"""What the gallery's commands share: options, and rows for the terminal."""

import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from foveadent.cli import options
from foveadent.files.names import printable
from foveadent.files.text_table import text_table

PHASES = click.Choice(["ante-mortem", "post-mortem"], case_sensitive=False)
NUMBER = click.IntRange(1, 2**62)

examiner = click.option("--examiner", metavar="NAME", required=True)
originals = click.option(
    "--originals",
    type=options.EXISTING,
    multiple=True,
    help="A folder that holds the films, if they have moved since they were enrolled.",
)
gallery = click.option(
    "--gallery",
    required=True,
    type=options.GALLERY,
    help="The gallery's file.",
)
incident = click.option("--incident", metavar="NAME", help="Only this incident.")
teeth = click.option(
    "--teeth",
    type=options.EXISTING,
    help="Corrected tooth numbers: a label map, markups, a table or a `teeth` result. For several "
    "images, a folder of such files, named like the images.",
)
intraoral = options.together(
    click.option(
        "--intraoral",
        is_flag=True,
        help="Also read periapicals, bitewings and mounts. A DICOM file may say so itself.",
    ),
    click.option(
        "--region",
        metavar="TEETH",
        help="What an intraoral film shows, such as 36, 34-37 or 'lower left molars'. "
        "Default: the file's codes, or else it is searched for.",
    ),
)
regions = click.option(
    "--regions",
    metavar="TABLE",
    type=options.FILE,
    help="The same for each film, in the columns image and region.",
)
rows_as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
narrow = click.option(
    "--narrow",
    is_flag=True,
    help="List someone whose sex or age does not fit only if they are convincing.",
)
false_match_rate = click.option(
    "--false-match-rate",
    type=click.FloatRange(0, 0.05, min_open=True),
    default=0.002,
    show_default=True,
    help="How often a stranger may be called convincing.",
)


def phase(default: str, help: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return click.option("--phase", type=PHASES, default=default, show_default=True, help=help)


def top(default: int, help: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    kind = click.IntRange(1, 500)
    return click.option(
        "--top", type=kind, metavar="K", default=default, show_default=True, help=help
    )


def by_tooth(_: object, __: object, texts: Sequence[str]) -> list[tuple[int, str]]:
    parts = [text.partition("=") for text in texts]
    if not all(tooth.strip().isdecimal() and words.strip() for tooth, _, words in parts):
        raise click.BadParameter("Write an FDI number, an equals sign, and your words.")
    return [(int(tooth), words.strip()) for tooth, _, words in parts]


def check_teeth(teeth: Path | None, images: Sequence[Path]) -> None:
    if teeth and not teeth.is_dir() and len(images) > 1:
        raise click.UsageError(
            "--teeth names one image's file. Give that image alone, or a folder."
        )


def print_rows(rows: Iterable[dict[str, Any]], *, as_json: bool = False) -> None:
    table = list(rows)
    if as_json:
        for row in table:
            click.echo(json.dumps(row))
    elif table:
        cells = [list(table[0]), *([_cell(*item) for item in row.items()] for row in table)]
        click.echo(printable(text_table(cells, left=None)))
    else:
        click.echo("None.")


def _cell(column: str, value: object) -> str:
    text = " ".join(str(value or "-").split())
    return text[:12] if column.endswith("sha256") else text
