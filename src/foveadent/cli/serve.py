"""`foveadent serve`."""

import os
from pathlib import Path
from typing import Any

import click

from foveadent.cli import analysis_options, options
from foveadent.extras import require


@click.command("serve")
@click.option(
    "--studies",
    required=True,
    metavar="DIR|URL",
    help="A folder of radiographs, or a DICOMweb address.",
)
@click.option(
    "--gallery",
    type=options.GALLERY,
    help="For identification. It is made if need be.",
)
@click.option(
    "--workspace", type=options.FOLDER, help="For labels and uploads. Default: STUDIES/foveadent."
)
@click.option("--model", type=options.FOLDER, help="The model store. Default: WORKSPACE/models.")
@click.option("--send-to", metavar="AE@HOST:PORT|URL", help='The archive for "Approve and send".')
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="Any but loopback needs --tls."
)
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
@click.option(
    "--token-file",
    type=options.FILE,
    help="Holds the token. Default: $FOVEADENT_TOKEN, or else one that is made for your account.",
)
@click.option("--no-token", is_flag=True, help="Admit every local account. Loopback only.")
@click.option(
    "--tls",
    type=(options.FILE, options.FILE),
    metavar="CERTIFICATE KEY",
    help="Serve HTTPS, with these PEM files.",
)
@click.option("--no-tls", is_flag=True, help="Let the network see the token and the images.")
@click.option(
    "--max-upload",
    "most_megabytes",
    type=click.IntRange(min=1),
    default=256,
    show_default=True,
    metavar="MB",
)
@analysis_options.convention("the workspace's, which remembers your choice")
@analysis_options.population
@click.option("--norms", type=options.FILE, multiple=True, help="A table of your own norms.")
@click.option(
    "--definitions", type=options.FILE, multiple=True, help="A table of your own measurements."
)
@click.option(
    "--modality",
    "modalities",
    multiple=True,
    type=str.upper,
    metavar="CODE",
    help="Search a DICOMweb archive only for these. Default: those of radiographs.",
)
@click.option(
    "--since",
    type=click.DateTime(["%Y-%m-%d"]),
    metavar="YYYY-MM-DD",
    help="Search a DICOMweb archive only from this study date on.",
)
@click.option(
    "--umask", default="077", show_default=True, help="For what is stored. 007 admits the group."
)
@click.option(
    "--exit-with", type=click.IntRange(min=1), metavar="PID", help="Stop when that process ends."
)
@options.device
def command(studies: str, token_file: Path | None, **settings: Any) -> None:
    """Run the MONAI Label server that the 3D Slicer extension talks to."""
    require("server")
    from foveadent.files.tables import read_text
    from foveadent.server.launch import serve

    if (token_file and settings["no_token"]) or (settings["tls"] and settings["no_tls"]):
        raise click.UsageError("--no-token excludes --token-file, and --no-tls excludes --tls.")
    token = read_text(token_file).strip() if token_file else os.environ.get("FOVEADENT_TOKEN")
    if token_file and not token:
        raise click.UsageError(f"{token_file} is empty. Write the token into it.")
    serve(studies, token=token, **settings)
