"""foveadent groups"""

from pathlib import Path
from typing import Any

import click

from foveadent.cli import analysis_options, options
from foveadent.cli.start import run_batch


@click.command("groups")
@click.argument(
    "inputs", metavar="MARKUPS|TABLE|FOLDER...", nargs=-1, required=True, type=options.EXISTING
)
@click.option(
    "--by",
    metavar="COLUMN",
    help="A column of your patients' table, or sex, skeletal_class or cervical_stage.",
)
@analysis_options.of_many
@analysis_options.measuring(without=analysis_options.OF_ONE_PATIENT + analysis_options.OF_REPORTS)
def command(
    inputs: tuple[Path, ...],
    by: str | None,
    images: Path | None,
    format: Any,
    out: Path | None,
    as_json: bool,
    measuring: analysis_options.Measuring,
) -> None:
    """Give each group's mean tracing and measurements, and a methods paragraph."""
    from foveadent.ceph.case import Caseload
    from foveadent.ceph.research.cohort import analysed
    from foveadent.ceph.research.groups import Study, grouped
    from foveadent.export.writers.research import GroupsWriter

    def job(_: Path) -> Study:
        caseload = Caseload(inputs, measuring.settings, measuring.table)
        return grouped(analysed(caseload, measuring.analyzer, images), by)

    run_batch(GroupsWriter(out, inputs, format), [Path("groups")], job, as_json)
