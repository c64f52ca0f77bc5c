"""Options that `train` and `evaluate` share."""

from collections.abc import Callable
from typing import Any

import click

from foveadent.cli import options


def _names(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> list[str]:
    return [name.strip() for value in values for name in value.split(",") if name.strip()]


people = click.option(
    "--people", type=options.EXISTING, help="A table of image and person, for real pairs."
)

landmark_labels = options.together(
    options.images,
    click.option(
        "--labels",
        multiple=True,
        required=True,
        type=options.EXISTING,
        help="A table, or a folder with a label file an image. Give it once for each observer.",
    ),
    click.option(
        "--truth",
        type=click.Choice(["mean", "first"]),
        default="mean",
        show_default=True,
        help="The observers' mean, or the first observer's labels.",
    ),
    click.option(
        "--leave-out",
        metavar="NAMES",
        multiple=True,
        callback=_names,
        help="Landmarks to ignore, such as Po,sPog.",
    ),
    click.option(
        "--placed-on",
        type=click.Choice(["stored", "displayed"]),
        help="For photographs that EXIF turns: whether their points were placed on them as stored "
        "in the file, or as viewers display them.",
    ),
    options.device_name,
)

landmark_budget = options.together(
    click.option(
        "--paper", is_flag=True, help="Train the paper's configuration: hours a landmark."
    ),
    click.option(
        "--trunk",
        type=click.Choice(["resnet34", "resnet18"]),
        help="With --paper. Default: the paper's resnet34.",
    ),
    click.option(
        "--batch",
        type=click.IntRange(min=1),
        help="With --paper: images a step. Default: the paper's 2. More are quicker on a GPU.",
    ),
    click.option("--steps", type=click.IntRange(min=1), help="Default: 1000, or 600 to fine-tune."),
    click.option(
        "--minutes", type=options.POSITIVE, help="Time budget. Default: 180, or 10 to fine-tune."
    ),
    options.imagenet,
    options.seed,
)


def others(help: str) -> Callable[[options.Command], options.Command]:
    return click.option("--others", multiple=True, type=options.EXISTING, help=help)


def require_paper(paper: bool, settings: dict[str, Any]) -> None:
    if not paper and (settings["trunk"] or settings["batch"]):
        raise click.UsageError("--trunk and --batch need --paper.")
