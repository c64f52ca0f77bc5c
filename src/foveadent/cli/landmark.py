"""foveadent landmark"""

from pathlib import Path
from typing import Any

import click

from foveadent.cli import analysis_options, options
from foveadent.cli.start import load_libraries, run_batch


@click.command("landmark")
@options.inputs
@analysis_options.convention()
@analysis_options.thorough
@options.out
@options.as_json
@options.dicom
@analysis_options.measuring()
@click.option(
    "--fixed",
    type=options.FILE,
    metavar="MARKUPS",
    help="Points to keep where you put them; the model places the rest. For one image.",
)
@analysis_options.guided
@click.option("--glimpses", is_flag=True, help="Draw where the network looked, and its path.")
@options.check_view
@options.model
@options.device
def command(
    inputs: tuple[Path, ...],
    out: Path | None,
    as_json: bool,
    dicom: bool,
    measuring: analysis_options.Measuring,
    fixed: Path | None,
    guided: bool,
    glimpses: bool,
    check_view: bool,
    **tracing: Any,
) -> None:
    """Trace and analyse lateral cephalograms.

    With --out, each image gets a PDF report, an overlay picture, a life-size SVG, Slicer markups
    and JSON, and the batch gets two CSV tables and a TPS file. Without it, nothing is written.
    """
    from foveadent.radiograph import find_images

    paths = find_images(inputs)
    if fixed and len(paths) > 1:
        raise click.UsageError("--fixed holds the points of one image. Give only that image.")
    if (glimpses or dicom or guided) and not out:
        raise click.UsageError("--glimpses, --guided and --dicom are for files. Give --out too.")

    load_libraries()
    from foveadent.ceph.case import Caseload
    from foveadent.ceph.tracer import Tracer
    from foveadent.cli.ahead import sharing_cores, working_ahead
    from foveadent.export.writers.tracing import RenderedVisit, TracingWriter

    caseload = Caseload(paths, measuring.settings, measuring.table, out)
    spared = [*paths, fixed] if fixed else paths
    writer = TracingWriter(
        out, spared, analyzer=measuring.analyzer, glimpses=glimpses, dicom=dicom, guided=guided
    )

    def trace(path: Path) -> RenderedVisit:
        visit = caseload.case(path).traced(tracer, fixed=fixed, check_view=check_view)
        return writer.render_visit(visit)

    with sharing_cores(len(paths)) as workers:
        tracer = Tracer(**tracing)
        with working_ahead(trace, paths, workers) as traced:
            run_batch(writer, paths, lambda _: traced(), as_json, then=caseload.finish)
