"""`foveadent evaluate`. Its options are named as the entries of the bundles' configs."""

import json
from pathlib import Path
from typing import Any

import click

from foveadent.cli import analysis_options, gallery_options, learning_options, options
from foveadent.extras import require
from foveadent.files.names import printable

_REAL = ("real", "real-side", "real-jaw", "real-fragment", "real-windows")
_SIMULATED = ("whole", "half-jaw", "third-lost", "mirrored", "mandible", "maxilla", "blurred")
_INTRAORAL = ("periapical-in-region", "periapical", "bitewings", "periapical-among-bitewings")

_pad = click.option(
    "--pad", "padding", multiple=True, type=options.EXISTING, help="Images that are only enrolled."
)


@click.group("evaluate")
def command() -> None:
    """Measure a model against labelled images."""


@command.command()
@learning_options.landmark_labels
@click.option(
    "--spacing",
    "spacing_mm",
    type=options.POSITIVE,
    metavar="MM",
    help="Pixel size, for errors in millimetres. The model is not told it.",
)
@click.option(
    "--spacings",
    type=options.FILE,
    metavar="TABLE",
    help="The same for each image, in the columns image and mm_per_pixel.",
)
@options.model
@analysis_options.convention()
@analysis_options.thorough
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.pdf",
    help="Write each measurement's Bland-Altman plot.",
)
@options.scores_as_json
@click.option(
    "--folds",
    type=click.IntRange(min=2),
    help="Cross-validate: train a new model a fold, with the options below.",
)
@click.option("--out", type=options.FOLDER, help="Folder for the folds' models.")
@learning_options.landmark_budget
def landmarks(
    model: Path | None,
    as_json: bool,
    plot: Path | None,
    folds: int | None,
    out: Path | None,
    paper: bool,
    **settings: Any,
) -> None:
    """Print radial errors and success rates, and each measurement's agreement with the labels."""
    if plot and plot.suffix.lower() != ".pdf":
        raise click.UsageError("--plot writes a PDF. Give a name that ends in .pdf.")
    if bool(folds) != bool(out) or (folds and model) or (paper and not folds):
        raise click.UsageError(
            "--folds needs --out and excludes --model. --out and --paper need --folds."
        )
    learning_options.require_paper(paper, settings)

    from foveadent.ceph.evaluation.agreement import agreements
    from foveadent.ceph.evaluation.metrics import score
    from foveadent.ceph.evaluation.protocol import cross_validate, try_model
    from foveadent.ceph.evaluation.tables import score_tables
    from foveadent.export.ceph.agreement import agreement_pdf
    from foveadent.files.atomic import write_durably

    budget = "trunk", "batch", "steps", "minutes", "imagenet", "seed"
    training = {key: settings.pop(key) for key in budget}
    if folds and out:
        training["recipe"] = "paper" if paper else "scratch"
        trials = cross_validate(out, folds, training=training, **settings)
    else:
        trials = try_model(model, **settings)
    scores = score(trials)
    click.echo(json.dumps(scores) if as_json else score_tables(scores))
    if plot:
        write_durably(plot, agreement_pdf(agreements(trials)))


@command.command()
@options.images
@options.tooth_labels
@click.option(
    "--mandibles",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder of mandible masks, to score condyles and angles.",
)
@click.option(
    "--condition",
    type=click.Choice(["mandible", "maxilla", "few-teeth", "light-box"]),
    help="Edit each image into one jaw, a mouth with four teeth, or a photograph of a film.",
)
@options.jaw
@options.scores_as_json
@options.model
@options.device_name
def teeth(model: Path | None, as_json: bool, **settings: Any) -> None:
    """Print F1, Dice and mAP of the teeth, and the error of the jaw landmarks."""
    require("train")
    from foveadent.bundles.configs import evaluate_model
    from foveadent.panoramic.atlas.templates import BUNDLE
    from foveadent.panoramic.evaluation.protocol import teeth_tables

    scores = evaluate_model(BUNDLE, model, **settings)
    click.echo(json.dumps(scores) if as_json else teeth_tables(scores))


@command.command()
@options.images
@learning_options.people
@click.option(
    "--condition",
    "conditions",
    multiple=True,
    type=click.Choice([*_REAL, "opposite-sides", *_SIMULATED, *_INTRAORAL]),
    help="Real films, whole or cut down; each left side against the right sides; or a kind of "
    "simulated second exposure or intraoral film. May be repeated. Default: real with --people, "
    "else whole.",
)
@_pad
@click.option(
    "--methods",
    type=click.Choice(["embedding", "final", "usual", "baselines", "all"]),
    default="usual",
    show_default=True,
    help="The embedding alone; the final score alone; both, with pixel correlation; also with "
    "SIFT's keypoints; or also with an untrained encoder and local features, which is slow.",
)
@click.option(
    "--calibrate",
    is_flag=True,
    help="Instead, fit what is convincing to these strangers, and write that to --model. Only "
    "then does a trained model's similarity count in the score.",
)
@click.option("--cache", type=options.FOLDER, help="Keep the scans here, for the next run.")
@options.seed
@options.check_view
@options.scores_as_json
@options.model
@options.device_name
def identity(
    model: Path | None,
    methods: str,
    calibrate: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Print rank-1, 5, 10 and 20, mAP, and how often a match is convincing.

    Give people whom the model was not trained on.
    """
    from foveadent.bundles.configs import evaluate_model
    from foveadent.foid.evaluation.methods import EMBEDDING, FOR_INTRAORAL, METHODS, RERANKED
    from foveadent.foid.evaluation.tally import identity_tables
    from foveadent.foid.metadata import BUNDLE

    if calibrate:
        _calibrate(model, as_json, **settings)
        return
    sets = {
        "embedding": [EMBEDDING],
        "final": [RERANKED],
        "baselines": FOR_INTRAORAL,
        "all": METHODS,
    }
    chosen = sets.get(methods)
    scores = evaluate_model(BUNDLE, model, methods=chosen, **settings)
    click.echo(json.dumps(scores) if as_json else printable(identity_tables(scores)))


@command.command()
@options.images
@click.option(
    "--people", required=True, type=options.FILE, help="A table with the columns image and person."
)
@gallery_options.regions
@_pad
@click.option(
    "--calibrate",
    "out",
    type=options.FOLDER,
    help="Fit what is convincing to these films, and write a model with that to this folder.",
)
@options.scores_as_json
@options.model
@options.device_name
def intraoral(
    images: tuple[Path, ...], people: Path, regions: Path | None, as_json: bool, **settings: Any
) -> None:
    """Search with each of your real films among all the others, and print the ranks.

    Give intraoral films, with other films of the same people from other days. Until a model is
    calibrated on those of at least 40 people, no match with an intraoral film is convincing.
    """
    from foveadent.foid.evaluation.calibrating import evaluate_intraoral
    from foveadent.foid.evaluation.tally import identity_tables
    from foveadent.gallery.regions import Regions
    from foveadent.radiograph import find_images

    said = Regions(None, regions, find_images(images))
    scores = evaluate_intraoral(images, people, said.of, **settings)
    done = f"\nCalibrated. Use it with --model {settings['out']}" if settings["out"] else ""
    click.echo(json.dumps(scores) if as_json else printable(identity_tables(scores) + done))


def _calibrate(model: Path | None, as_json: bool, conditions: Any, **settings: Any) -> None:
    from foveadent.foid.evaluation.calibrating import calibrate

    if model is None or conditions:
        raise click.UsageError("--calibrate needs your own --model, and takes no --condition.")
    fitted = calibrate(model, **settings)
    extents = ", ".join(["whole", *fitted.parts])
    click.echo(json.dumps(fitted.to_json()) if as_json else f"Calibrated for: {extents}.")
