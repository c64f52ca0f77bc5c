"""`foveadent evaluate identity`."""

import json
from pathlib import Path
from typing import Any

import click

from foveadent.cli import options, panoramic_options
from foveadent.files.names import printable

_REAL = ("real", "real-side", "real-jaw", "real-fragment")
_SIMULATED = ("whole", "half-jaw", "third-lost", "mirrored", "mandible", "maxilla")


@click.command("identity")
@options.images
@click.option(
    "--people", type=options.EXISTING, help="A table of image and person, for real pairs."
)
@click.option(
    "--condition",
    "conditions",
    multiple=True,
    type=click.Choice([*_REAL, "opposite-sides", *_SIMULATED]),
    help="Real films, whole or cut down; each left side against the right sides; or a kind of "
    "simulated second exposure. May be repeated. Default: real with --people, else whole.",
)
@click.option(
    "--pad", "padding", multiple=True, type=options.EXISTING, help="Images that are only enrolled."
)
@click.option(
    "--methods",
    type=click.Choice(["embedding", "usual", "all"]),
    default="usual",
    show_default=True,
    help="The embedding alone; with pixel correlation and re-ranking; or also with an untrained "
    "encoder, keypoints alone and local features, which is slow.",
)
@click.option(
    "--calibrate",
    is_flag=True,
    help="Instead, fit what is convincing to these strangers, and write that to --model. Only "
    "then does a trained model's similarity count in the score.",
)
@click.option("--cache", type=options.FOLDER, help="Keep the scans here, for the next run.")
@options.seed
@panoramic_options.skip_view_check
@options.scores_as_json
@options.model
@options.device_name
def command(
    model: Path | None,
    methods: str,
    calibrate: bool,
    skip_view_check: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Print rank-1, 5, 10 and 20, mAP, and how often a match is convincing.

    Give people whom the model was not trained on.
    """
    from foveadent.bundles import evaluate_model
    from foveadent.foid.evaluation.methods import EMBEDDING, METHODS
    from foveadent.foid.evaluation.tables import identity_tables
    from foveadent.foid.metadata import BUNDLE

    if calibrate:
        _calibrate(model, as_json, check_view=not skip_view_check, **settings)
        return
    chosen = {"embedding": [EMBEDDING], "all": METHODS}.get(methods)
    scores = evaluate_model(
        BUNDLE, model, methods=chosen, check_view=not skip_view_check, **settings
    )
    click.echo(json.dumps(scores) if as_json else printable(identity_tables(scores)))


def _calibrate(model: Path | None, as_json: bool, conditions: Any, **settings: Any) -> None:
    from foveadent.foid.evaluation.calibrating import calibrate

    if model is None or conditions:
        raise click.UsageError("--calibrate needs your own --model, and takes no --condition.")
    fitted = calibrate(model, **settings)
    extents = ", ".join(["whole", *fitted.parts])
    click.echo(json.dumps(fitted.to_json()) if as_json else f"Calibrated for: {extents}.")
