"""`foveadent reconcile`."""

import json
from pathlib import Path
from typing import Any

import click

from foveadent.cli import gallery_options, options, panoramic_options
from foveadent.files.names import printable


@click.command("reconcile")
@gallery_options.gallery
@gallery_options.incident
@click.option(
    "--top",
    type=click.IntRange(1, 500),
    metavar="K",
    default=3,
    show_default=True,
    help="People to list for each set of remains.",
)
@options.out
@click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
@gallery_options.narrow
@gallery_options.false_match_rate
@panoramic_options.universal
@options.model
@options.device
def command(
    gallery: Path,
    out: Path | None,
    as_json: bool,
    universal: bool,
    model: Path | None,
    device: str | None,
    **search: Any,
) -> None:
    """Match all of an incident's remains against its missing people."""
    from foveadent.export.writers.reconciliation import ReconciliationWriter, reconciliation_words
    from foveadent.gallery import Gallery
    from foveadent.gallery.identifier import Identifier

    identifier = Identifier(Gallery(gallery), model=model, device=device)
    writer = ReconciliationWriter(out, universal=universal) if out else None
    result = identifier.reconcile(each=writer.add if writer else None, **search)
    report = f"\nReport: {writer.finish(result)}" if writer else ""
    click.echo(
        json.dumps(result.to_json())
        if as_json
        else printable(reconciliation_words(result) + report)
    )
