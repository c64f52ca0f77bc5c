"""foveadent analyze"""

from pathlib import Path

import click

from foveadent.cli import analysis_options, options
from foveadent.cli.start import run_batch

_LENGTH = options.Number(1, 500)


@click.command("analyze")
@click.argument(
    "inputs",
    metavar="MARKUPS|TABLE|FOLDER...",
    nargs=-1,
    required=True,
    type=click.Path(path_type=Path),
)
@click.option(
    "--image",
    "--images",
    type=options.EXISTING,
    help="The radiograph, or a folder of them. Default: what the result beside the points names.",
)
@click.option(
    "--ruler",
    type=(str, str, _LENGTH),
    metavar="POINT POINT MM",
    help="Take the scale from two named points and the millimetres between them.",
)
@click.option(
    "--ruler-line",
    type=(options.FILE, _LENGTH),
    metavar="MARKUPS MM",
    help="Take the scale from a line drawn in Slicer, and its true length.",
)
@analysis_options.guided
@options.out
@options.as_json
@analysis_options.measuring()
def command(
    inputs: tuple[Path, ...],
    image: Path | None,
    ruler: tuple[str, str, float] | None,
    ruler_line: tuple[Path, float] | None,
    guided: bool,
    out: Path | None,
    as_json: bool,
    measuring: analysis_options.Measuring,
) -> None:
    """Analyse cephalograms from their points: corrected markups, or a table of many images.

    Points that you moved or added count as set by hand, and the others keep their uncertainty.
    A scale or a patient's details that you give with --out stay with the case.
    """
    if sum(map(bool, (measuring.settings.spacing_mm, ruler, ruler_line))) > 1:
        raise click.UsageError("--spacing, --ruler and --ruler-line each set the scale. Give one.")
    if guided and not out:
        raise click.UsageError("--guided is for the markups. Give --out too.")

    from foveadent.ceph.case import Caseload
    from foveadent.ceph.corrections import Ruler
    from foveadent.ceph.saved.points import SavedPoints
    from foveadent.ceph.saved.ruler_lines import RulerLine
    from foveadent.export.writers.tracing import RenderedVisit, TracingWriter

    scale = RulerLine(*ruler_line) if ruler_line else Ruler(*ruler) if ruler else None
    caseload = Caseload(inputs, measuring.settings, measuring.table, out)
    found = caseload.saved_points(image)
    spared = {points.path for points in found} | ({image} if image else set())
    writer = TracingWriter(
        out, list(spared), analyzer=measuring.analyzer, guided=guided, of_points=True
    )

    def measure(points: SavedPoints) -> RenderedVisit:
        return writer.render_visit(caseload.visit(points, scale))

    run_batch(writer, found, measure, as_json, then=caseload.finish)
