"""Trains and cross-validates landmark models by running the bundle's configs."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from foveadent.bundles import model_folder, refusals_unwrapped, shipped_bundle, train_bundle
from foveadent.ceph.evaluation.protocol import ImageResult
from foveadent.ceph.tracer import BUNDLE, parse_tracer
from foveadent.errors import InputError, InputWarning
from foveadent.fovea.cases import Cases
from foveadent.fovea.metadata import describe

_OVERLAYS = {"fine-tune": ["fine_tune.json"], "scratch": [], "paper": ["paper_train.json"]}


def train_model(out: Path, *, recipe: str, base: Path | None = None, **settings: Any) -> list[str]:
    """Writes a bundle to `out`, and returns its landmarks' names.

    `settings` replace the entries of `train.json` that have their names, unless they are None.
    """
    base = base and model_folder(BUNDLE, base)
    if base is not None and describe(base).configuration == "paper":
        raise InputError("A model in the paper's configuration cannot be fine-tuned.")
    parser = train_bundle(BUNDLE, out, *_OVERLAYS[recipe], base_model=base, **settings)
    return list(parser.get_parsed_content("data").names)


def try_model(model: Path | None, **settings: Any) -> list[ImageResult]:
    """Runs `evaluate.json` as far as its trials."""
    with refusals_unwrapped():
        return list(parse_tracer(model, "evaluate.json", **settings).get_parsed_content("trials"))


def cross_validate(
    out: Path,
    folds: int,
    *,
    images: Sequence[Path],
    spacing_mm: float | None,
    training: dict[str, Any],
    **shared: Any,
) -> list[ImageResult]:
    """Tries each fold on a model trained on the others. A patient's images share a fold."""
    names = describe(shipped_bundle(BUNDLE)).names
    cases = Cases(
        images,
        shared["labels"],
        known_names=names,
        truth=shared["truth"],
        placed_on=shared.get("placed_on"),
    )
    patients = [case.patient for case in cases]
    fold_of = {patient: index % folds for index, patient in enumerate(dict.fromkeys(patients))}
    if len(fold_of) < folds:
        raise InputError(f"{folds} folds need at least {folds} patients, not {len(fold_of)}.")
    trials = []
    for fold in range(folds):
        tested = [
            path for path, who in zip(cases.paths, patients, strict=True) if fold_of[who] == fold
        ]
        model, trained = out / f"fold{fold + 1}", [p for p in cases.paths if p not in tested]
        # The labels were checked above. Here every other fold's rows would count as unused.
        with warnings.catch_warnings(action="ignore", category=InputWarning):
            train_model(model, images=trained, **training, **shared)
            trials += try_model(model, images=tested, spacing_mm=spacing_mm, **shared)
    return trials
