"""Options of the commands that read panoramics."""

import click

from foveadent.cli import options

mirror = click.option(
    "--mirror", is_flag=True, help="Swap left and right, for a film scanned the wrong way round."
)
universal = click.option("--universal", is_flag=True, help="Show Universal numbers, 1 to 32.")
skip_view_check = click.option(
    "--skip-view-check",
    is_flag=True,
    help="Use an image even if it does not look like a panoramic.",
)
jaw = click.option(
    "--jaw",
    type=click.Choice(["network", "syn", "multi-atlas"]),
    default="network",
    show_default=True,
    help="What places condyles, angles and sinuses. SyN is slower, and needs the `syn` extra.",
)
labels = click.option(
    "--labels",
    multiple=True,
    required=True,
    type=options.EXISTING,
    help="A folder of FDI label maps named like the images, or a COCO file. May be repeated.",
)
