"""Fits what is convincing to a team's own films, and writes it to a model."""

from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from foveadent.bundles import model_folder
from foveadent.errors import InputError
from foveadent.files.temporary import temporary_folder
from foveadent.foid.cohort import read_cohort
from foveadent.foid.describer import load_describer
from foveadent.foid.evaluation.methods import RERANKED
from foveadent.foid.evaluation.protocol import evaluate
from foveadent.foid.evaluation.samples import REAL, REAL_FILMS, Sampler
from foveadent.foid.evaluation.tally import fit_extent
from foveadent.foid.evaluation.trial import Trial
from foveadent.foid.matching.calibration import LOCAL_WEIGHT, SIMILARITY_WEIGHT, Calibration, Extent
from foveadent.foid.metadata import BUNDLE, copy_bundle, read_settings, write_calibration
from foveadent.model_store import is_store
from foveadent.radiograph import find_images
from foveadent.training.dataset import Paths, as_paths
from foveadent.training.saving import require_own_folder

_FEWEST_PEOPLE = 40


def calibrate(model: Path, *, device_name: str | None = None, **settings: Any) -> Calibration:
    """Lets a trained model's similarity into its score, by writing to `model` how strangers score
    with it. `settings` are those of `evaluate`.
    """
    if is_store(model):
        cause = f"{model} is a model store. Calibrate the model before it is added."
        raise InputError(cause, code="model-is-store")
    describer = load_describer(model=model, device=device_name)
    learned, local = (SIMILARITY_WEIGHT, LOCAL_WEIGHT) if describer.network.slots > 1 else (0, 1)
    weighted = replace(describer.calibration, similarity_weight=learned, local_weight=local)
    scores = evaluate(
        replace(describer, calibration=weighted),
        conditions=REAL_FILMS,
        methods=[RERANKED],
        **settings,
    )
    if not (fitted := scores["fitted_calibration"]):
        raise InputError(
            "Calibration needs at least 40 films with teeth in three or four quadrants.",
            code="too-few-to-calibrate",
            remedy="Give more people whom the model was not trained on.",
        )
    if kept := describer.calibration.to_json()["parts"].get(Extent.INTRAORAL):
        fitted["parts"].setdefault(Extent.INTRAORAL.value, kept)
    write_calibration(model, fitted, scores["fitted_local_calibration"])
    return read_settings(model).calibration


def evaluate_intraoral(
    images: Paths,
    people: Path,
    region_of: Callable[[Path], Collection[int] | None],
    *,
    padding: Paths = (),
    model: Path | None = None,
    out: Path | None = None,
    device_name: str | None = None,
) -> dict[str, Any]:
    """Searches with each real film among all the others. They may be intraoral or panoramic.

    With `out`, writes a copy of the model there, in which intraoral films can be convincing.
    """
    base = model_folder(BUNDLE, model)
    if out:
        require_own_folder(out, base)
    describer, queried = (
        load_describer(model=model, device=device_name),
        find_images(as_paths(images)),
    )
    films = read_cohort([*queried, *as_paths(padding)], people)
    with temporary_folder() as scratch:
        sampler = Sampler(describer, scratch, seed=0, check_view=True)
        every = [
            sampler.original(film, intraoral=True, region=region_of(film.path))
            for film in tqdm(films, "enrolling", disable=None)
        ]
        trial = Trial(describer, every, [RERANKED])
        tally = trial.run(every[: len(queried)], REAL)
        refused = [{"source": str(s.film.path), "error": s.refusal} for s in every if s.refusal]
        read = [each for each in every[: len(queried)] if not each.refusal]
        paired = {e.film.person for e in read if e.scan.intraoral and trial.has_another_film(e)}
    fitted = fit_extent([tally], Extent.INTRAORAL)
    if out:
        if len(paired) < _FEWEST_PEOPLE or not fitted:
            raise InputError(
                f"Calibration needs {_FEWEST_PEOPLE} people with an intraoral film and another "
                f"film of a different day, and there are {len(paired)}.",
                code="too-few-to-calibrate",
                remedy="Give more, and name each film's person in the table.",
            )
        parts = {**describer.calibration.parts, Extent.INTRAORAL: fitted}
        copy_bundle(base, out)
        write_calibration(out, replace(describer.calibration, parts=parts).to_json())
    return {
        **describer.model.to_json(),
        "records": tally.records,
        "not_enrolled": refused,
        "conditions": {REAL: tally.to_json()},
        "calibrated": out and str(out),
    }
