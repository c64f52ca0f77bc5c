"""foveadent family"""

from pathlib import Path
from typing import Literal

import click

from foveadent.cli import analysis_options, options
from foveadent.cli.start import run_batch


@click.command("family")
@click.argument("tracing", type=options.FILE)
@click.option("--plan", type=options.FILE, help="A plan that `foveadent plan` wrote.")
@click.option("--photo", type=options.FILE, help="A profile photograph to draw on.")
@click.option(
    "--align",
    type=(str, options.PAIR),
    multiple=True,
    metavar="POINT X,Y",
    help="A point's pixel in the photograph as it is displayed. Give two, such as Prn and sPog.",
)
@click.option(
    "--facing",
    type=click.Choice(["left", "right"]),
    help="Which way the face looks in the photograph. Default: as the two points tell.",
)
@click.option("--out", type=options.FOLDER, required=True, help="Folder for the page.")
@analysis_options.measuring(without=("analyses", "note"))
def command(
    tracing: Path,
    plan: Path | None,
    photo: Path | None,
    align: tuple[tuple[str, tuple[float, float]], ...],
    facing: Literal["left", "right"] | None,
    out: Path,
    measuring: analysis_options.Measuring,
) -> None:
    """Write a page in plain language for the patient's family.

    TRACING is a result, corrected markups, or an image to trace.
    """
    if len(align) != (2 if photo else 0):
        raise click.UsageError("Give --photo together with --align for each of two points.")

    from foveadent.ceph.case import Caseload
    from foveadent.ceph.planning import make_plan
    from foveadent.ceph.planning.settings import read_plan
    from foveadent.export.ceph.family import Backdrop, FamilyPage
    from foveadent.export.writers.plan import FamilyWriter
    from foveadent.radiograph.photograph import read_photograph

    def job(path: Path) -> FamilyPage:
        analyzer, stored = measuring.analyzer, read_plan(plan) if plan else None
        visit = Caseload([path], measuring.settings, measuring.table, out).series()[0]
        picture = read_photograph(photo) if photo else None
        return FamilyPage(
            analyzer.analyze(visit),
            stored and make_plan(visit, stored.settings, analyzer, origin=stored.origin),
            Backdrop.of(picture, visit.tracing, dict(align), facing) if picture else None,
        )

    run_batch(FamilyWriter(out, [tracing]), [tracing], job)
