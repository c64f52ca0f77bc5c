"""The search by key points, and the extent that a comparison rests on."""

import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from foveadent.bundles import shipped_bundle
from foveadent.foid.evaluation.tally import Strangers, Tally, fit_extents
from foveadent.foid.matching.calibration import Calibration, Extent, extent_of
from foveadent.foid.matching.index import Index
from foveadent.foid.metadata import read_settings, write_calibration
from foveadent.foid.packing import pack_scan, unpack_scan
from foveadent.foid.scan import HEIGHT, KEY_POINTS, WIDTH, Scan

SLOTS = len(KEY_POINTS)
MANDIBLE = np.array([name[0] in "34" for name in KEY_POINTS])


def embedded(vectors, attention=1.0):
    units = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    weights = np.broadcast_to(attention, units.shape[:-1])
    weighted = units * np.sqrt(weights / weights.sum(-1, keepdims=True))[..., None]
    return weighted.reshape(len(units), -1).astype(np.float32)


def people(count, seed=0):
    return np.random.default_rng(seed).normal(size=(count, SLOTS, 32))


def similarities(queries, records):
    return Index(np.arange(len(records)), records, SLOTS).similarities(queries)


def test_a_records_similarity_does_not_depend_on_its_place_in_a_large_index():
    few = embedded(people(7), np.random.default_rng(1).random((7, SLOTS)) > 0.3)
    queries, many = embedded(people(2, seed=2)), np.tile(few, (1300, 1))
    expected = np.tile(similarities(queries, few), 1300)
    np.testing.assert_allclose(similarities(queries, many), expected, atol=1e-6)


@given(shown=st.sets(st.integers(0, SLOTS - 1), min_size=1), seed=st.integers(0, 99))
def test_any_part_of_a_mouth_finds_its_person_and_counts_for_its_size(shown, seed):
    everyone = people(150, seed)
    part = embedded(everyone[140:141], np.isin(range(SLOTS), list(shown)))
    (found,) = similarities(part, embedded(everyone).astype(np.float16))
    assert found.argmax() == 140
    most = len(shown) / (len(shown) + 2)  # Less if a run that is not shown gains by a shift
    assert 0.6 * most < found.max() < most + 0.01


def test_what_only_one_film_shows_makes_no_difference():
    person, other_maxilla = people(2)[:, None]
    mixed = np.where(MANDIBLE[:, None], person, other_maxilla)
    records = np.concatenate([embedded(person), embedded(mixed), embedded(person, MANDIBLE)])
    (found,) = similarities(embedded(person, MANDIBLE), records)
    assert found == pytest.approx([16 / 18] * 3, abs=1e-4)


def test_films_with_nothing_in_common_are_not_alike():
    assert similarities(embedded(people(1), MANDIBLE), embedded(people(1), ~MANDIBLE)) == 0


@pytest.mark.parametrize(
    ("shift", "least", "most"), [(1, 0.6, 0.85), (-1, 0.6, 0.85), (2, -0.2, 0.2)]
)
def test_a_number_may_be_off_by_one(shift, least, most):
    person = people(1)
    misnumbered = embedded(np.roll(person, shift, 1), MANDIBLE)
    assert least < similarities(misnumbered, embedded(person))[0, 0] < most


def test_attention_weighs_the_teeth():
    person, stranger = people(2)[:, None]
    half_alike = np.where(MANDIBLE[:, None], person, stranger)
    even, heeded = (
        similarities(embedded(person, attention), embedded(half_alike, attention))[0, 0]
        for attention in (1, 1 + 9 * MANDIBLE)
    )
    assert heeded > even + 0.3


def scan_of(quadrants, **more):
    points = np.array([[1.0 if name[0] in quadrants else np.nan] * 2 for name in KEY_POINTS])
    return Scan(*np.zeros((2, HEIGHT, WIDTH), np.uint8), points, **more)


@pytest.mark.parametrize(
    ("films", "extent"),
    [
        (["1234"], Extent.WHOLE),
        (["1234", "124"], Extent.WHOLE),
        (["1234", "34"], Extent.ONE_JAW),
        (["14", "1234"], Extent.ONE_SIDE),
        (["14", "34"], Extent.FRAGMENT),
        ([""], Extent.FRAGMENT),
    ],
)
def test_the_extent_is_what_both_films_show(films, extent):
    assert extent_of(*map(scan_of, films)) is extent


def test_each_extent_keeps_its_own_threshold():
    stored = Calibration(10, 0.001, 1, {Extent.ONE_JAW: Calibration(13, 0.001, 1)}, 20).to_json()
    calibration = TypeAdapter(Calibration).validate_python(stored)
    thresholds = [calibration.threshold(500, extent=extent) for extent in Extent]
    assert np.subtract(thresholds, thresholds[0]) == pytest.approx([0, 0, 3, 0, np.inf])
    assert calibration.similarity_weight == 20


def test_a_calibration_is_fitted_for_each_extent_and_stored(tmp_path):
    rng, tally = np.random.default_rng(0), Tally(100)
    for extent, level in [(Extent.WHOLE, 20), (Extent.ONE_JAW, 25)] * 200 + [(Extent.FRAGMENT, 9)]:
        evidence = level + rng.exponential(1, 10)
        tally.strangers.append(Strangers(extent, evidence, evidence - 8, False, ()))
    model = shutil.copytree(shipped_bundle("foid"), tmp_path / "mine")
    fitted, local = (fit_extents([tally], by) for by in (Calibration(0, 0.1, 1, {}, 30), None))
    write_calibration(model, fitted.to_json(), local.to_json())
    stored = read_settings(model).calibration
    assert (list(stored.parts), stored.similarity_weight) == ([Extent.ONE_JAW], 30)
    gap = stored.threshold(100, extent=Extent.ONE_JAW) - stored.threshold(100)
    assert gap == pytest.approx(5, abs=1.5)
    assert (stored.level - local.level, stored.local.level) == pytest.approx(
        (8, local.level), abs=0.02
    )


def test_places_out_of_view_are_stored_and_mirrored():
    scan = scan_of("14", out_of_view=frozenset({21, 38}))
    assert unpack_scan(pack_scan(scan)).mirrored().out_of_view == {11, 48}
