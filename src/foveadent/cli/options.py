"""Arguments and options that several commands share."""

from pathlib import Path

import click

FOLDER = click.Path(file_okay=False, path_type=Path)
EXISTING = click.Path(exists=True, path_type=Path)

inputs = click.argument(
    "inputs", metavar="IMAGE|FOLDER...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
out = click.option("--out", type=FOLDER, help="Folder for the result files.")
as_json = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object an input, and nothing else."
)
device = click.option("--device", help="cpu, cuda, cuda:1 and so on. Default: a GPU if present.")
model = click.option("--model", type=EXISTING, help="A bundle that `foveadent train` wrote.")
