"""`foveadent identify`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from foveadent.cli import gallery_options, options
from foveadent.cli.start import load_libraries, run_batch
from foveadent.errors import InputError


@click.command("identify")
@options.inputs
@gallery_options.gallery
@gallery_options.top(10, "People to list.")
@options.out
@options.as_json
@gallery_options.phase("post-mortem", "The images' own. Records of the other phase are searched.")
@click.option(
    "--among",
    type=gallery_options.PHASES,
    help="Search this phase instead, as for a body's fragments.",
)
@gallery_options.incident
@click.option("--sex", metavar="F|M", help="The query's. Default: the file's.")
@click.option("--age", metavar="YEARS", help="The query's, such as 35, 25-40 or 60+.")
@gallery_options.narrow
@gallery_options.false_match_rate
@gallery_options.intraoral
@gallery_options.regions
@click.option(
    "--together", is_flag=True, help="The images are one person's intraoral films: search once."
)
@gallery_options.teeth
@options.mirror
@options.universal
@options.check_view
@options.model
@options.device
def command(
    inputs: tuple[Path, ...],
    gallery: Path,
    out: Path | None,
    as_json: bool,
    region: str | None,
    regions: Path | None,
    together: bool,
    teeth: Path | None,
    universal: bool,
    model: Path | None,
    device: str | None,
    **search: Any,
) -> None:
    """Rank a gallery's people as candidates for a panoramic or for intraoral films.

    With --out, each image gets an HTML report of the evidence. The software offers candidates;
    only an examiner identifies.
    """
    from foveadent.gallery import Gallery
    from foveadent.gallery.regions import Regions
    from foveadent.radiograph import Radiograph, find_images
    from foveadent.radiograph.presentation import PresentationStates

    paths, opened = find_images(inputs), Gallery(gallery)
    gallery_options.check_teeth(teeth, paths)
    if together and teeth:
        raise click.UsageError("--teeth is for panoramics, and --together for intraoral films.")
    said = Regions(region, regions, paths)

    load_libraries()
    from foveadent.export.writers.folder import Rendered
    from foveadent.export.writers.shortlist import ShortlistWriter
    from foveadent.foid.corrections import corrections_reader
    from foveadent.gallery.identifier import Identifier

    identifier = Identifier(opened, model=model, device=device)
    corrections = corrections_reader(teeth, paths)
    writer = ShortlistWriter(out, [*paths, gallery], universal=universal)
    states = PresentationStates(inputs)

    def read(path: Path) -> Radiograph:
        radiograph = states.read(path)
        return replace(radiograph, region=said.of(path) or radiograph.region)

    def identify(path: Path) -> Rendered:
        radiograph = read(path)
        shortlist = identifier.identify(radiograph, corrections=corrections(radiograph), **search)
        return writer.render(shortlist)

    def identify_all(_: Path) -> Rendered:
        films, unread = [], []
        for path in paths:
            try:
                films.append(read(path))
            except InputError as error:
                unread.append(error.message.about(f"{path} is left out"))
        if not films:
            raise InputError(unread[0])
        shortlist = identifier.identify(films, **search)
        return writer.render(replace(shortlist, warnings=(*unread, *shortlist.warnings)))

    queries, job = (paths[:1], identify_all) if together else (paths, identify)
    run_batch(writer, queries, job, as_json, then=said.report_unused)
