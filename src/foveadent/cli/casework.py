"""The commands of `foveadent gallery` that take a case to the board."""

import re
from functools import partial
from pathlib import Path
from typing import Any, Literal

import click

from foveadent.cli import gallery_options, options
from foveadent.cli.gallery_options import NUMBER, examiner, print_rows
from foveadent.cli.start import load_libraries
from foveadent.files.hashes import file_sha256
from foveadent.files.names import printable
from foveadent.files.values import parse_date
from foveadent.gallery import Gallery, ToothNote, Verdict
from foveadent.gallery.casework.concluding import UnsupportedError
from foveadent.gallery.casework.conclusions import conclusion_row
from foveadent.gallery.casework.examiners import team_words

_person = click.option("--person", metavar="ID", required=True, help="The candidate.")
_remains = click.option("--remains", metavar="ID", help="The enrolled remains that were compared.")
_image = click.option("--image", type=options.FILE, help="Or the image that was searched with.")
_note = click.option("--note", default="")
_reader = click.option(
    "--examiner", metavar="NAME", default="", help="Yours, to see your own verdict."
)
_by_tooth = partial(
    click.option, multiple=True, metavar="FDI=TEXT", callback=gallery_options.by_tooth
)


def _tooth_numbers(_: object, __: object, texts: tuple[str, ...]) -> dict[int, int | None]:
    numbers: dict[int, int | None] = {}
    for text in (part for each in texts for part in each.split(",")):
        found = re.fullmatch(r"(\d\d)=(?:(\d\d)|none)", "".join(text.lower().split()))
        if not found or int(found[1]) in numbers:
            raise click.BadParameter("Write each tooth once, as 14=15 or 18=none.")
        numbers[int(found[1])] = int(found[2]) if found[2] else None
    return numbers


@click.command()
@gallery_options.gallery
@click.option("--person", metavar="ID", help="The person or remains to correct.")
@gallery_options.incident
@click.option("--new-id", metavar="ID")
@click.option("--new-incident", metavar="NAME")
@click.option("--name")
@click.option("--sex", metavar="F|M|O")
@click.option("--birth-date", metavar="YYYY-MM-DD")
@click.option("--age", metavar="YEARS", help="Such as 35, 25-40 or 60+.")
@click.option("--merge-into", metavar="ID", help="The id under which the same person is there too.")
@click.option("--record", type=NUMBER, metavar="N", help="Or the record to correct.")
@click.option("--exhibit", type=NUMBER, metavar="N", help="Or the exhibit.")
@click.option("--date", metavar="YYYY-MM-DD", help="When the record's image was taken.")
@click.option("--phase", type=gallery_options.PHASES)
@click.option("--move-to", metavar="ID", help="The person whose record it really is.")
@click.option(
    "--tooth",
    "teeth",
    metavar="OLD=NEW",
    multiple=True,
    callback=_tooth_numbers,
    help="FDI numbers, such as 14=15, or 18=none for what is no tooth. May be repeated.",
)
@options.model
@options.device
def edit(
    gallery: Path,
    person: str | None,
    incident: str | None,
    merge_into: str | None,
    record: int | None,
    exhibit: int | None,
    date: str | None,
    phase: str | None,
    move_to: str | None,
    teeth: dict[int, int | None],
    model: Path | None,
    device: str | None,
    **details: Any,
) -> None:
    """Correct a person, a record or an exhibit in place. Empty text clears a detail."""
    of_person = merge_into is not None or any(value is not None for value in details.values())
    of_file = bool(teeth) or (date, move_to) != (None, None)
    named = [each for each in (person, record, exhibit) if each is not None]
    is_amiss = of_file if person is not None else of_person or (teeth and not record)
    if len(named) != 1 or is_amiss or not (of_person or of_file or phase):
        raise click.UsageError(
            "Give --person with any of --new-id, --new-incident, --name, --sex, --birth-date, "
            "--age, --phase and --merge-into, or --record or --exhibit with any of --date, "
            "--phase, --move-to and, for a record, --tooth."
        )
    opened = Gallery(gallery)
    if person is not None:
        edited = opened.edit_person(person, incident=incident, phase=phase, **details)
        if merge_into is not None:
            edited = opened.merge(edited.id, merge_into, incident=edited.incident)
        click.echo(printable(f"Corrected {edited.id}."))
        return
    acquired = ... if date is None else parse_date(date) if date else None
    if teeth and record:
        load_libraries()
        from foveadent.gallery.identifier import Identifier

        Identifier(opened, model=model, device=device).renumber(record, teeth)
    kind, change = ("record", opened.edit_record) if record else ("exhibit", opened.edit_exhibit)
    file = change(record or exhibit or 0, acquired=acquired, phase=phase, new_person=move_to)
    click.echo(printable(f"Corrected {kind} {file.number}, of {file.person or 'nobody'}."))


@click.command()
@click.argument("remains", nargs=-1, required=True)
@gallery_options.gallery
@examiner
@click.option("--reason", required=True)
@click.option("--undo", is_flag=True, help="Take each of REMAINS out of its body instead.")
@gallery_options.incident
def link(gallery: Path, remains: tuple[str, ...], undo: bool, **said: Any) -> None:
    """Say that these REMAINS are fragments of one body."""
    opened = Gallery(gallery)
    for each in remains if undo else ():
        opened.unlink(each, **said)
    lines = ["Unlinked."] if undo else ["Linked as one body.", *opened.link(*remains, **said)]
    click.echo(printable("\n  Warning: ".join(lines)))


@click.command()
@gallery_options.gallery
@click.option("--add", metavar="NAME", multiple=True, help="An examiner. May be repeated.")
@click.option(
    "--board", metavar="NAME", multiple=True, help="A member of the board. May be repeated."
)
@click.option("--remove", metavar="NAME", multiple=True, help="Take them off both lists.")
@click.option(
    "--second-examiner/--no-second-examiner",
    default=None,
    help="Whether a conclusion is withheld until a second examiner has one too.",
)
@gallery_options.incident
def examiners(gallery: Path, incident: str | None, **changes: Any) -> None:
    """Show or change who may conclude and decide in an incident."""
    opened = Gallery(gallery)
    is_changed = any(each not in (None, ()) for each in changes.values())
    team = (
        opened.edit_team(incident=incident, **changes)
        if is_changed
        else opened.team(incident=incident)
    )
    click.echo(printable(team_words(team)))


@click.command()
@click.argument("verdict", type=click.Choice([v.value for v in Verdict], case_sensitive=False))
@gallery_options.gallery
@_person
@_remains
@_image
@examiner
@_note
@click.option("--reason", default="", help="Why you identify, where the films do not support it.")
@_by_tooth("--concordant", help="A feature in which both sides agree. May be repeated.")
@_by_tooth("--explained", help="Your explanation of a discrepancy. May be repeated.")
@click.option("--board", "by_board", is_flag=True, help="It is the board's decision.")
@gallery_options.incident
@options.model
def conclude(gallery: Path, image: Path | None, model: Path | None, **said: Any) -> None:
    """Record an examiner's conclusion, or the board's decision."""
    kinds: tuple[Literal["concordant", "explained"], ...] = "concordant", "explained"
    said["teeth"] = [ToothNote(fdi, kind, text) for kind in kinds for fdi, text in said.pop(kind)]
    _check_one_of(said["remains"], image)
    said["query_sha256"], opened = file_sha256(image) if image else None, Gallery(gallery)
    try:
        made = opened.conclude(**said)
    except UnsupportedError as error:
        if not error.may_match:
            raise
        load_libraries()
        from foveadent.gallery.identifier import Identifier
        from foveadent.radiograph import read_radiograph

        film = read_radiograph(image) if image else None
        made = Identifier(opened, model=model).conclude(image=film, **said)
    line = f"Recorded for {made.person}: {made.verdict}. It is conclusion {made.number}."
    click.echo(printable("\n  Warning: ".join([line, *made.warnings])))


@click.command()
@click.argument("number", type=NUMBER)
@gallery_options.gallery
@examiner
@_note
def withdraw(gallery: Path, number: int, **said: Any) -> None:
    """Withdraw the conclusion with this NUMBER. It is kept, and no longer counts."""
    gone = Gallery(gallery).withdraw(number, **said)
    click.echo(printable(f"Withdrawn for {gone.person}: {gone.words}."))


@click.command()
@gallery_options.gallery
@gallery_options.incident
@_reader
@gallery_options.rows_as_json
def conclusions(gallery: Path, incident: str | None, examiner: str, as_json: bool) -> None:
    """List the examiners' conclusions."""
    every = Gallery(gallery).conclusions(incident=incident, examiner=examiner)
    print_rows((c.to_json() if as_json else conclusion_row(c) for c in every), as_json=as_json)


@click.command()
@gallery_options.gallery
@_person
@_remains
@_image
@click.option("--out", type=options.FOLDER, required=True, help="Folder for the PDF.")
@gallery_options.originals
@_reader
@gallery_options.incident
@gallery_options.false_match_rate
@gallery_options.intraoral
@options.universal
@options.check_view
@options.model
@options.device
def report(
    gallery: Path,
    person: str,
    remains: str | None,
    image: Path | None,
    out: Path,
    originals: tuple[Path, ...],
    universal: bool,
    model: Path | None,
    device: str | None,
    **search: Any,
) -> None:
    """Write one pair's PDF for a reconciliation board. Each has a number, and replaces none."""
    _check_one_of(remains, image)
    opened = Gallery(gallery)
    load_libraries()
    from foveadent.export.writers.incident import PairReports
    from foveadent.gallery.identifier import Identifier
    from foveadent.radiograph import read_radiograph

    film, identifier = (
        read_radiograph(image) if image else None,
        Identifier(opened, model=model, device=device),
    )
    evidence = identifier.compare(person, film or remains or "", **search)
    path = PairReports(opened, originals, universal=universal).write(evidence, out, film)
    click.echo(printable("\n  Warning: ".join([f"Report: {path}", *evidence.warnings])))


@click.command()
@gallery_options.gallery
@click.option("--out", type=options.FOLDER, required=True, help="A new folder.")
@gallery_options.originals
@gallery_options.incident
@options.universal
@options.model
@options.device
def export(gallery: Path, out: Path, model: Path | None, device: str | None, **how: Any) -> None:
    """Write an incident's reports, tables and exhibits, with a manifest of their hashes."""
    opened = Gallery(gallery)
    load_libraries()
    from foveadent.export.writers.incident import export_incident
    from foveadent.gallery.identifier import Identifier

    manifest = export_incident(Identifier(opened, model=model, device=device), out, **how)
    click.echo(printable(f"Manifest: {manifest}"))


def _check_one_of(remains: str | None, image: Path | None) -> None:
    if bool(image) == bool(remains):
        raise click.UsageError("Give either --remains or --image.")


COMMANDS = [edit, link, examiners, conclude, withdraw, conclusions, report, export]
