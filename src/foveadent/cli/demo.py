"""`foveadent demo`."""

from pathlib import Path

import click

from foveadent.cli import options
from foveadent.cli.start import load_libraries


@click.command("demo")
@click.option(
    "--out",
    type=options.FOLDER,
    default="foveadent-demo",
    show_default=True,
    help="Folder for the results.",
)
@options.device
def command(out: Path, device: str | None) -> None:
    """Try foveadent on population means. No patient's image is needed."""
    load_libraries()
    from foveadent.demo.identification import run_identification_demo
    from foveadent.demo.tracing import run_tracing_demo

    picture, report, plan = run_tracing_demo(out, device=device)
    click.echo("Traced the mean of 150 cephalograms.")
    click.echo(f"  Picture: {picture.resolve()}\n  Report:  {report.resolve()}")
    click.echo(f"  Plan:    {plan.resolve()}")
    page, incident = run_identification_demo(out / "identification", device=device)
    click.echo("Searched a gallery of synthetic people, made from a mean of panoramics.")
    click.echo(f"  Report:  {page.resolve()}")
    click.echo("Reconciled a made-up incident, with films, charts and people who have neither.")
    click.echo(f"  Report:  {incident.resolve()}")
