"""foveadent agreement"""

from pathlib import Path
from typing import Any

import click

from foveadent.cli import analysis_options, options
from foveadent.cli.start import run_batch


@click.command("agreement")
@click.argument("first", type=options.EXISTING)
@click.argument("second", type=options.EXISTING)
@analysis_options.of_many
@analysis_options.measuring(without=analysis_options.OF_ONE_PATIENT + analysis_options.OF_REPORTS)
def command(
    first: Path,
    second: Path,
    images: Path | None,
    format: Any,
    out: Path | None,
    as_json: bool,
    measuring: analysis_options.Measuring,
) -> None:
    """Measure the agreement of two observers, or of two sittings. No model is run.

    FIRST and SECOND are each a table of points, or a folder of markups.
    """
    from foveadent.ceph.case import Caseload
    from foveadent.ceph.research.cohort import analysed
    from foveadent.ceph.research.observers import ObserverAgreement, between
    from foveadent.export.writers.research import AgreementWriter

    def job(_: Path) -> tuple[ObserverAgreement, tuple[str, str]]:
        settings, table, analyzer = measuring
        ours, theirs = (
            analysed(Caseload([each], settings, table), analyzer, images)
            for each in (first, second)
        )
        names = first.resolve().stem, second.resolve().stem
        return between(ours, theirs), names if len({n[:12] for n in names}) == 2 else (
            "first",
            "second",
        )

    run_batch(AgreementWriter(out, [first, second], format), [Path("agreement")], job, as_json)
