"""`foveadent gallery enroll` and `attach`."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import click

from foveadent.batch import Batch, Printer, Result
from foveadent.cli import gallery_options, options
from foveadent.cli.remedies import with_flags
from foveadent.cli.start import load_libraries, run_batch
from foveadent.errors import InputError, Message, warnings_json
from foveadent.gallery import Gallery, Phase
from foveadent.gallery.casework.exhibits import Original
from foveadent.gallery.charts.numbering import Numbering

if TYPE_CHECKING:
    from foveadent.gallery.intake import Intake
    from foveadent.gallery.regions import Regions

_date = partial(
    click.option, "--date", "day", type=click.DateTime(["%Y-%m-%d"]), metavar="YYYY-MM-DD"
)


@click.command()
@click.argument("inputs", metavar="[IMAGE|FOLDER]...", nargs=-1, type=click.Path(path_type=Path))
@gallery_options.gallery
@click.option("--person", metavar="ID", help="Default: the DICOM patient id, or the file's stem.")
@click.option("--person-from-folder", is_flag=True, help="Each file's folder is its person's id.")
@click.option(
    "--people",
    metavar="TABLE",
    type=options.FILE,
    help="A table with the columns id, and any of name, sex, birth_date, age, date, image, region "
    "and phase. Everyone in it is listed, with or without a file.",
)
@click.option(
    "--charts",
    metavar="TABLE",
    type=options.FILE,
    help="A table with the columns id, tooth and state.",
)
@click.option(
    "--numbering",
    type=click.Choice([each.value for each in Numbering], case_sensitive=False),
    help="Of the charts' teeth. Default: the one that their numbers show.",
)
@gallery_options.phase("ante-mortem", "When the images and charts were made.")
@click.option("--incident", metavar="NAME", default="", help="The incident that they belong to.")
@_date(help="Default: the file's.")
@gallery_options.intraoral
@gallery_options.regions
@gallery_options.teeth
@options.mirror
@options.check_view
@options.as_json
@options.model
@options.device
def enroll(
    inputs: tuple[Path, ...],
    gallery: Path,
    person: str | None,
    person_from_folder: bool,
    people: Path | None,
    charts: Path | None,
    numbering: str | None,
    phase: str,
    incident: str,
    day: datetime | None,
    region: str | None,
    regions: Path | None,
    teeth: Path | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Add people, their radiographs and their charts. The gallery is made if it does not exist.

    An image that cannot be searched is kept as an exhibit, and so is every document if you name
    the people.
    """
    if person is not None and person_from_folder:
        raise click.UsageError("Give either --person or --person-from-folder.")
    if not (inputs or people or charts):
        raise click.UsageError("Give images, --people or --charts.")
    from foveadent.gallery.charts.table import ChartTable
    from foveadent.gallery.intake import Intake
    from foveadent.gallery.regions import Regions
    from foveadent.gallery.roster import Roster
    from foveadent.radiograph.discover import find_images, find_images_and_documents

    is_named = person is not None or person_from_folder or people
    paths, documents = find_images_and_documents(inputs) if is_named else (find_images(inputs), [])
    documents = _besides(documents, gallery, people, charts, teeth, regions)
    gallery_options.check_teeth(teeth, paths)
    acquired = day.date() if day else None
    roster = Roster(
        inputs,
        paths,
        table=people,
        from_folder=person_from_folder,
        person=person,
        acquired=acquired,
    )
    table = charts and ChartTable(
        charts, numbering=Numbering(numbering) if numbering else None, charted=acquired
    )
    has_regions = roster.table and {"image", "region"} <= set(roster.table.columns)
    said = Regions(region, regions or (people if has_regions else None), paths)
    opened = Gallery(gallery, create=True)
    intake = Intake(opened, roster, Phase(phase), incident)
    batch: Batch[Result] = Batch(Printer(_words), as_json, with_flags)
    if paths:
        _enrol_images(batch, intake, opened, inputs, paths, teeth, said, **reading)
    if regions:
        said.report_unused()
    batch.run(documents, intake.document)
    results = list(intake.rows(all=not inputs))
    if table:
        made = opened.charts.enroll(table, phase=Phase(phase), incident=incident)
        results += (
            _refusal(table.name, e) if isinstance(e, Message) else e.to_json() for e in made
        )
    batch.tell(results)
    batch.exit_if_refused()


def _enrol_images(
    batch: Batch[Result],
    intake: "Intake",
    gallery: Gallery,
    inputs: Sequence[Path],
    paths: Sequence[Path],
    teeth: Path | None,
    regions: "Regions",
    model: Path | None,
    device: str | None,
    **reading: Any,
) -> None:
    load_libraries()
    from foveadent.cli.ahead import sharing_cores, working_ahead
    from foveadent.foid.corrections import corrections_reader
    from foveadent.gallery.identifier import Identifier
    from foveadent.radiograph import Radiograph
    from foveadent.radiograph.presentation import PresentationStates

    corrections, states = corrections_reader(teeth, paths), PresentationStates(inputs)
    with gallery.database.reading() as connection:
        enrolled = {row[0] for row in connection.execute("SELECT sha256 FROM records")}
    prepared: WeakKeyDictionary[Radiograph, dict[str, Any]] = WeakKeyDictionary()

    def said(film: Radiograph) -> dict[str, Any]:
        own = {"corrections": corrections(film), "region": regions.of(Path(film.source))}
        return reading | own

    def ahead(path: Path) -> Radiograph:
        """A refusal comes again in its turn, when it is known whose the image is."""
        if (film := states.read(path)).sha256 not in enrolled:
            with suppress(InputError):
                own = said(film)
                prepared[film] = own | {"described": identifier.describe(film, **own)}
        return film

    def add(film: Radiograph, **about: Any) -> Any:
        return identifier.enroll(film, **(prepared.get(film) or said(film)), **about)

    with sharing_cores(len(paths)) as workers:
        identifier = Identifier(gallery, model=model, device=device)
        with working_ahead(ahead, paths, workers) as read:
            batch.run(paths, partial(intake.image, read=lambda _: read(), enroll=add))


def _besides(files: Sequence[Path], gallery: Path, *others: Path | None) -> list[Path]:
    """Without the gallery, its copies, and what the options name."""
    own, named = gallery.resolve(), {each.resolve() for each in others if each}
    return [
        file
        for file in files
        for place in [file.resolve()]
        if named.isdisjoint([place, *place.parents])
        and not (
            place.parent == own.parent
            and re.match(rf"{re.escape(own.name)}($|\.format-|-journal)", place.name)
        )
    ]


def _refusal(source: str, why: Message) -> Result:
    return {"source": source, "error": why, "code": why.code}


def _words(result: Result) -> str:
    kind = (
        "chart "
        if "chart" in result
        else f"exhibit {result['exhibit']['number']} "
        if "exhibit" in result
        else ""
    )
    owner = f", as {result['person']}" if result["person"] else ""
    if films := sum(each["kind"] == "intraoral" for each in result.get("records", ())):
        kind = f"{films} intraoral film{'s' * (films > 1)} "
    line = f"{result['source']}: {kind}{result['status']}{owner}"
    return "\n  ".join(filter(None, [line, result.get("sides")]))


@click.command()
@click.argument(
    "files", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@gallery_options.gallery
@click.option("--person", metavar="ID", required=True, help="Someone who is in the gallery.")
@gallery_options.incident
@_date(help="When it was made.")
@click.option("--note", default="", help="Such as who sent it.")
@options.as_json
def attach(
    files: tuple[Path, ...],
    gallery: Path,
    person: str,
    day: datetime | None,
    as_json: bool,
    **said: Any,
) -> None:
    """Keep any file as an exhibit, with its hash and its source."""
    opened, acquired = Gallery(gallery), day.date() if day else None

    def job(path: Path) -> Result:
        exhibit = opened.attach(file := Original.read(path), person, acquired=acquired, **said)
        about = {"source": file.source, "person": exhibit.person, "status": "attached"}
        return about | {"exhibit": exhibit.to_json(), **warnings_json(file.warnings)}

    run_batch(Printer(_words), files, job, as_json)


COMMANDS = [enroll, attach]
