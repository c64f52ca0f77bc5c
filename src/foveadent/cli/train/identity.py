"""`foveadent train identity`."""

from pathlib import Path
from typing import Any

import click

from foveadent.cli import options


@click.command("identity")
@options.images
@options.trained_out
@click.option(
    "--people", type=options.EXISTING, help="A table of image and person, for real pairs."
)
@click.option(
    "--validate",
    "val_images",
    multiple=True,
    type=options.EXISTING,
    help="Images of other people. The weights that do best on them are kept.",
)
@click.option(
    "--masks", type=options.EXISTING, help="A folder of FDI label maps. Default: number the teeth."
)
@click.option(
    "--recipe",
    type=click.Choice(["shipped", "paper", "whole-scan", "pdc", "pgfa", "mancs"]),
    default="shipped",
    show_default=True,
    help="The shipped encoder, the paper's Inception-ResNet, a CNN on the whole scan, or one of "
    "the three methods that the paper compares with.",
)
@click.option(
    "--small",
    is_flag=True,
    help="A form that a CPU trains in minutes: smaller patches, or for pdc, pgfa and mancs a "
    "ResNet-18 on a smaller scan.",
)
@click.option("--backbone", metavar="NAME", help="Any timm CNN. Default: the recipe's.")
@click.option(
    "--stage", type=click.IntRange(min=0), help="The backbone's last feature map to keep."
)
@click.option(
    "--layers", type=click.IntRange(0, 12), help="Of the transformer; 0 weighs all teeth equally."
)
@click.option(
    "--pooled/--per-key-point",
    default=None,
    help="Sum the patches into one vector, as the paper does, or keep a vector for each.",
)
@click.option(
    "--opposite",
    type=click.FloatRange(0, 1),
    help="The share of pairs whose second view is the other side of the mouth.",
)
@click.option(
    "--augmentation",
    type=click.Choice(["basic", "domain", "extended"]),
    help="The paper's two sets, or its domain-specific one with other machines added (default).",
)
@click.option(
    "--imagenet/--no-imagenet",
    default=True,
    help="Download the backbone's first weights (default).",
)
@click.option("--steps", type=click.IntRange(min=0), help="0 writes the untrained network.")
@click.option("--minutes", type=options.POSITIVE, help="Time budget. Default: 120.")
@options.seed
@options.device_name
def command(out: Path, recipe: str, **settings: Any) -> None:
    """Train FoID on your panoramics. Run the same command again to resume."""
    from foveadent.foid.training.recipes import train_model
    from foveadent.training.processes import is_first

    train_model(out, recipe=recipe, **settings)
    if is_first():
        click.echo(f"Wrote a model. Use it with --model {out}, after `foveadent gallery reindex`.")
