"""`foveadent train`. Its options are named as the entries of the bundles' configs."""

from pathlib import Path
from typing import Any

import click

from foveadent.cli import analysis_options, learning_options, options
from foveadent.extras import require
from foveadent.files.names import printable


@click.group("train")
def command() -> None:
    """Train a model on your own labelled images."""


@command.command()
@learning_options.landmark_labels
@options.trained_out
@options.model
@analysis_options.convention()
@click.option("--from-scratch", is_flag=True, help="Do not fine-tune: for another kind of image.")
@click.option(
    "--always-upright",
    is_flag=True,
    help="For symmetric subjects: do not learn to turn or mirror images.",
)
@learning_options.landmark_budget
def landmarks(
    out: Path,
    model: Path | None,
    from_scratch: bool,
    always_upright: bool,
    paper: bool,
    **settings: Any,
) -> None:
    """Teach the landmark model your images and landmarks.

    Fine-tunes the shipped model, or --model. Run the same command again to resume.
    """
    if model and (from_scratch or paper):
        raise click.UsageError(
            "--model is fine-tuned, so it cannot go with --from-scratch or --paper."
        )
    learning_options.require_paper(paper, settings)
    recipe = "paper" if paper else "scratch" if from_scratch else "fine-tune"
    settings["any_orientation"] = not always_upright
    _train("ceph_landmarks", out, recipe=recipe, base=model, **settings)


@command.command()
@learning_options.landmark_labels
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.json",
    help="The file to write.",
)
@options.model
@analysis_options.convention()
def convention(
    out: Path, model: Path | None, convention: str | None, device_name: str | None, **labels: Any
) -> None:
    """Learn a doctor's way of placing the points from three or more corrected films.

    It takes seconds. Give the file as --convention wherever a cephalogram is traced.
    """
    from foveadent.ceph.teaching import write_convention

    learned, errors = write_convention(out, model, convention, device_name, **labels)
    click.echo(f"Each film's errors, as the other patients taught it:\n{errors.table()}")
    rod = ", with Porion on the ear rod" * bool(learned.ear_rod)
    click.echo(
        printable(f"Learned from {learned.films} films{rod}. Use it with --convention {out}")
    )


@command.command()
@options.images
@options.tooth_labels
@options.trained_out
@options.model
@click.option(
    "--recipe",
    type=click.Choice(["fine-tune", "retrain", "scratch", "mask-rcnn", "mask-rcnn-small"]),
    default="fine-tune",
    show_default=True,
    help="Fine-tune the segmenter; retrain it and the locator at full strength; train both from "
    "scratch (needs the `syn` extra); or train the paper's Mask R-CNN in the segmenter's place, "
    "as published or small enough for a CPU.",
)
@learning_options.others(
    "For retrain and scratch: images that are not panoramics, to learn to refuse."
)
@click.option(
    "--steps", type=click.IntRange(min=1), help="Default: 600 to fine-tune, or by recipe."
)
@click.option("--minutes", type=options.POSITIVE, help="Time budget. Default: 10, or by recipe.")
@click.option(
    "--batch", type=click.IntRange(min=1), help="Views a step. Default: 2. A GPU takes 32."
)
@options.imagenet
@options.seed
@options.device_name
def teeth(out: Path, model: Path | None, recipe: str, **settings: Any) -> None:
    """Teach the tooth model your panoramics. Run the same command again to resume."""
    if model and recipe == "scratch":
        raise click.UsageError("--model is started from, so it cannot go with --recipe scratch.")
    _train("tooth_numbering", out, recipe=recipe, base=model, **settings)


@command.command()
@options.images
@options.trained_out
@learning_options.people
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
def identity(out: Path, **settings: Any) -> None:
    """Train FoID on your panoramics. Run the same command again to resume."""
    _train("foid", out, **settings)


@command.command()
@options.images
@options.trained_out
@options.model
@learning_options.people
@click.option(
    "--validate",
    "val_images",
    multiple=True,
    type=options.EXISTING,
    help="Panoramics of other people. The encoder that does best on them is kept.",
)
@learning_options.others("Radiographs of other kinds, such as cephalograms, to learn to refuse.")
@click.option(
    "--steps", type=click.IntRange(min=1), help="For each of two networks. Default: 1400."
)
@click.option("--minutes", type=options.POSITIVE, help="Time budget. Default: 120.")
@options.seed
@options.device_name
def intraoral(out: Path, model: Path | None, **settings: Any) -> None:
    """Teach an identity model intraoral films, which it simulates from your panoramics.

    What it knows of panoramics stays as it is. Run the same command again to resume.
    """
    _train("foid", out, recipe="intraoral", base=model, **settings)


def _train(bundle: str, out: Path, **settings: Any) -> None:
    require("train")
    from foveadent.training.processes import is_first
    from foveadent.training.recipes import train_model

    data = train_model(bundle, out, **settings).get_parsed_content("data", default=None)
    landmarks = f" of {len(data.names)} landmarks" if data else ""
    then = ", after `foveadent gallery reindex`." if bundle == "foid" else ""
    if is_first():
        if bundle == "ceph_landmarks" and settings["recipe"] == "fine-tune":
            from foveadent.ceph.teaching import fine_tuning_errors

            start = settings["base"], settings["convention"]
            errors = fine_tuning_errors(*start, out, data.held_out_images)
            click.echo(f"Errors on the held-out images:\n{errors.table()}")
        click.echo(f"Wrote a model{landmarks}. Use it with --model {out}{then}")
