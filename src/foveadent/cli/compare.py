"""foveadent compare"""

from pathlib import Path
from typing import Any

import click

from foveadent.cli import analysis_options, options
from foveadent.cli.start import run_batch
from foveadent.errors import about

_STRUCTURES = "cranial-base", "maxilla", "mandible"


@click.command("compare")
@click.argument("inputs", metavar="VISIT VISIT...", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--spacing",
    "spacings",
    type=analysis_options.SPACING,
    multiple=True,
    metavar="MM",
    help="True millimetres a pixel: once for all visits, or once for each.",
)
@click.option(
    "--nudge",
    "nudges",
    type=(click.IntRange(min=2), click.Choice(_STRUCTURES), options.PAIR, options.Number(-20, 20)),
    multiple=True,
    metavar="VISIT STRUCTURE F,D DEGREES",
    help="Move a later visit on cranial-base, maxilla or mandible: millimetres forward and down, "
    "and a turn that lifts its front. May be repeated.",
)
@click.option("--on-landmarks", is_flag=True, help="Superimpose on planes, and not on the films.")
@options.out
@click.option("--json", "as_json", is_flag=True, help="Print the comparison as one JSON object.")
@analysis_options.measuring(without=("spacing", "age", "date", "cervical_stage"))
@analysis_options.convention("that of the saved visits, or aariz")
@analysis_options.thorough
@options.check_view
@options.model
@options.device
def command(
    inputs: tuple[Path, ...],
    spacings: tuple[float, ...],
    nudges: tuple[tuple[int, str, tuple[float, float], float], ...],
    on_landmarks: bool,
    out: Path | None,
    as_json: bool,
    measuring: analysis_options.Measuring,
    **tracing: Any,
) -> None:
    """Superimpose a patient's visits and list the changes.

    A visit is an image, a folder of images, a result or corrected markups. Visits are ordered by
    date if all have one, and otherwise as given.
    """
    from foveadent.ceph.case import Caseload
    from foveadent.ceph.comparison.superimposition import Nudge
    from foveadent.ceph.comparison.visits import MAX_VISITS, compare
    from foveadent.export.writers.comparison import ComparisonWriter
    from foveadent.export.writers.folder import Rendered
    from foveadent.radiograph import find_images

    paths = [each for path in inputs for each in (find_images([path]) if path.is_dir() else [path])]
    if not 2 <= len(paths) <= MAX_VISITS:
        raise click.UsageError(f"Give 2 to {MAX_VISITS} visits, not {len(paths)}.")
    if len(spacings) not in (0, 1, len(paths)):
        raise click.UsageError("Give --spacing once, or once for each visit.")

    if any(abs(part) > 20 for _, _, shift, _ in nudges for part in shift):
        raise click.UsageError("A nudge is at most 20 mm either way.")

    moved = [
        Nudge.model_validate(
            {"visit": visit, "on": on.replace("-", " "), "forward": f, "down": d, "degrees": turn}
        )
        for visit, on, (f, d), turn in nudges
    ]
    writer = ComparisonWriter(out, paths)

    def job(_: Path) -> Rendered:
        caseload = Caseload(paths, measuring.settings, measuring.table, out)
        analyses = []
        for path, visit in zip(paths, caseload.series(spacings, **tracing), strict=True):
            with about(path):
                analyses.append(measuring.analyzer.analyze(visit))
        return writer.render(compare(analyses, moved, by_image=not on_landmarks))

    # One job, since a comparison without one of its visits would answer another question.
    run_batch(writer, [Path("comparison")], job, as_json)
