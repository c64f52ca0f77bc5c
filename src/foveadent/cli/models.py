"""`foveadent models`."""

from pathlib import Path

import click

from foveadent.cli import options
from foveadent.files.names import printable
from foveadent.model_store import BUNDLES, ModelStore

_store = click.argument("store", type=options.FOLDER)


@click.group("models")
def command() -> None:
    """Manage a model store, which any command takes as its --model."""


@command.command("list")
@_store
def list_versions(store: Path) -> None:
    """Show each bundle's versions, and which is in service."""
    models = ModelStore(store)
    for bundle in BUNDLES:
        current = models.in_service(bundle)
        click.echo(f"{bundle}: {f'version {current.name}' if current else 'shipped weights'}")
        for each in models.versions():
            if each["bundle"] == bundle:
                line = "  {version}  {added}  {note}".format(**each).rstrip()
                click.echo(printable(line + " (rolled back)" * each["rolled_back"]))


@command.command()
@_store
@click.argument("trained", type=options.EXISTING)
@click.option("--note", default="")
def add(store: Path, trained: Path, note: str) -> None:
    """Put the --out of `foveadent train` into service, without a comparison."""
    from foveadent.bundles import bundle_name

    bundle = bundle_name(trained)
    version = ModelStore(store, create=True).add(bundle, trained, note=note)
    click.echo(f"{bundle}: version {version} is in service.")


@command.command()
@_store
@click.argument("bundle", type=click.Choice(BUNDLES), default=BUNDLES[0])
def rollback(store: Path, bundle: str) -> None:
    """Go back to the weights that were in service before."""
    version = ModelStore(store).roll_back(bundle)
    click.echo(f"{bundle}: {f'version {version}' if version else 'the shipped weights'} now.")
