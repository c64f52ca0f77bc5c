"""Searches a gallery with every query, and scores the results."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from foveadent.errors import InputError
from foveadent.files.temporary import temporary_folder
from foveadent.foid.cohort import read_cohort
from foveadent.foid.describer import Describer
from foveadent.foid.evaluation import samples
from foveadent.foid.evaluation.methods import METHODS
from foveadent.foid.evaluation.samples import CONDITIONS, REAL, REAL_FILMS, Sample, Sampler
from foveadent.foid.evaluation.second_exposure import Condition
from foveadent.foid.evaluation.tally import Tally, fit_extents
from foveadent.foid.evaluation.trial import Trial
from foveadent.foid.matching.calibration import FALSE_MATCH_RATE
from foveadent.radiograph import find_images
from foveadent.training.dataset import Paths, as_paths


def evaluate(
    describer: Describer,
    *,
    images: Paths,
    people: Path | str | None,
    padding: Paths,
    conditions: Sequence[str] | None,
    methods: Sequence[str],
    cache: Path | str | None,
    seed: int,
    check_view: bool,
) -> dict[str, Any]:
    """Enrols `images` and `padding`, and queries with `images` under each condition.

    A query that the pipeline refuses counts as a miss. The calibrations are fitted to the
    strangers of the real films, who score higher than those of simulated ones.
    """
    conditions = conditions or [REAL if people else Condition.WHOLE]
    if unknown := {*conditions, *methods} - {*CONDITIONS, *METHODS}:
        raise InputError(
            f"{unknown.pop()!r} is no condition or method.",
            code="unknown-condition",
            remedy="Check its spelling.",
        )
    queried = find_images(as_paths(images))
    films = read_cohort([*queried, *as_paths(padding)], people)
    with temporary_folder() as scratch:
        sampler = Sampler(describer, Path(cache or scratch), seed=seed, check_view=check_view)
        originals = [sampler.original(film) for film in tqdm(films, "enrolling", disable=None)]
        names = list(map(str, conditions))
        tallies = dict(_tallies(describer, sampler, originals, len(queried), names, methods))
        records = sum(not each.refusal for each in originals)
        refused = [{"source": str(s.film.path), "error": s.refusal} for s in originals if s.refusal]
    real = [tally for name, tally in tallies.items() if name in REAL_FILMS]
    fitted, local = fit_extents(real, describer.calibration), fit_extents(real, None)
    return {
        **describer.model.to_json(),
        "records": records,
        "not_enrolled": refused,
        "false_match_rate": FALSE_MATCH_RATE,
        "threshold": describer.calibration.threshold(records),
        "conditions": {name: tally.to_json() for name, tally in tallies.items()},
        "fitted_calibration": fitted and fitted.to_json(),
        "fitted_local_calibration": local and local.to_json(),
    }


def _tallies(
    describer: Describer,
    sampler: Sampler,
    originals: Sequence[Sample],
    queried: int,
    conditions: Sequence[str],
    methods: Sequence[str],
) -> Iterator[tuple[str, Tally]]:
    """The first `queried` of the `originals` give the queries."""
    among_panoramics, among_bitewings = Trial(describer, originals, methods), None
    for name in conditions:
        trial, asked = among_panoramics, originals[:queried]
        if name == samples.OPPOSITE_SIDES:
            rights = [sampler.side(each, left=False) for each in _one_a_person(originals)]
            lefts = (sampler.side(each, left=True) for each in _one_a_person(asked))
            yield name, Trial(describer, rights, methods).run(lefts, name)
            continue
        if name in (samples.BITEWINGS, samples.AMONG_BITEWINGS):
            made = [sampler.bitewings(each) for each in tqdm(originals, "bitewings", disable=None)]
            trial = among_bitewings = among_bitewings or Trial(describer, made, methods)
            asked = [
                e
                for e, own in zip(asked, made, strict=False)
                if own.refusal != samples.NO_SUCH_TEETH
            ]
        if name == samples.REAL_WINDOWS:
            asked = [each for each in asked if trial.has_another_film(each)]
        yield name, trial.run((q for each in asked for q in sampler.queries(each, name)), name)


def _one_a_person(samples: Sequence[Sample]) -> list[Sample]:
    first: dict[str, Sample] = {}
    for sample in samples:
        first.setdefault(sample.film.person, sample)
    return list(first.values())
