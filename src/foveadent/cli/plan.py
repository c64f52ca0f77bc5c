"""foveadent plan"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from foveadent.cli import analysis_options, options
from foveadent.cli.start import run_batch

_DEGREES = options.Number(-180, 180)


class _Autorotation(click.ParamType):
    name = "degrees"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return "close" if value.lower() == "close" else _DEGREES.convert(value, param, ctx)


def _ratios(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Any:
    if not all("=" in each for each in given):
        raise click.BadParameter("Write it like maxilla.UL.forward=0.8.")
    pairs = (each.split("=", 1) for each in given)
    return {name: options.Number(-1e3, 1e3).convert(by, option, context) for name, by in pairs}


def _shift(name: str, help: str) -> Callable[[options.Command], options.Command]:
    return click.option(name, type=options.PAIR, metavar="F,D", help=help)


def _turn(name: str, help: str) -> Callable[[options.Command], options.Command]:
    return click.option(name, type=_DEGREES, metavar="DEGREES", help=help)


@click.command("plan")
@click.argument("tracing", type=options.FILE)
@click.option("--name", required=True, help="It replaces an earlier plan of this name in --out.")
@_shift("--maxilla", "Le Fort I.")
@_turn("--maxilla-rotation", "About the incisor's edge. Positive raises the front.")
@_shift("--mandible", "Advance or setback, by a sagittal split.")
@_turn("--mandible-rotation", "About the incisor's edge. Positive raises the front.")
@click.option(
    "--autorotation",
    type=_Autorotation(),
    metavar="DEGREES|close",
    help="About the condyle. Positive closes the mouth, and `close` until the teeth meet.",
)
@_shift("--chin", "Genioplasty.")
@_shift("--upper-incisor", "Bodily, on top of its jaw's movement.")
@_turn("--upper-tipping", "About the centre of resistance. Positive proclines.")
@_shift("--lower-incisor", "Bodily, on top of its jaw's movement.")
@_turn("--lower-tipping", "About the centre of resistance. Positive proclines.")
@click.option(
    "--ratio",
    multiple=True,
    callback=_ratios,
    metavar="NAME=SHARE",
    help="How far the skin follows, such as maxilla.UL.forward=0.8. May be repeated.",
)
@click.option("--ratios", type=options.FILE, metavar="TABLE", help="A table of your own ratios.")
@click.option("--from", "earlier", type=options.FILE, metavar="PLAN", help="Start from this plan.")
@options.out
@click.option("--json", "as_json", is_flag=True, help="Print the plan as one JSON object.")
@analysis_options.measuring()
def command(
    tracing: Path,
    name: str,
    ratio: dict[str, float],
    ratios: Path | None,
    earlier: Path | None,
    out: Path | None,
    as_json: bool,
    measuring: analysis_options.Measuring,
    **movements: Any,
) -> None:
    """Simulate a treatment plan. The tracing is never changed.

    TRACING is a result, corrected markups, or an image to trace. F,D are millimetres forward and
    down, along and across Frankfort, so -6,0 is a setback of 6 mm.
    """
    from foveadent.ceph.case import Caseload
    from foveadent.ceph.planning import Plan, PlanSettings, make_plan
    from foveadent.ceph.planning.ratios import read_ratios
    from foveadent.ceph.planning.settings import read_plan
    from foveadent.export.writers.plan import PlanWriter

    def job(path: Path) -> Plan:
        stored = read_plan(earlier) if earlier else None
        moved = {key: value for key, value in movements.items() if value is not None}
        settings = stored.settings if stored else PlanSettings.parse({"name": name})
        settings = settings.updated(name, moved, (read_ratios(ratios) if ratios else {}) | ratio)
        visit = Caseload([path], measuring.settings, measuring.table, out).series()[0]
        return make_plan(visit, settings, measuring.analyzer, origin=stored and stored.origin)

    run_batch(PlanWriter(out, [tracing]), [tracing], job, as_json)
