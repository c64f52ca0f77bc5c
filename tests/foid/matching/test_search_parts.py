import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foveadent.foid.evaluation.tally import retrieval, share
from foveadent.foid.matching.calibration import Calibration, Extent, Tail, fit_tail
from foveadent.foid.matching.index import Index
from foveadent.foid.packing import pack_scan, unpack_scan
from foveadent.foid.scan import HEIGHT, WIDTH, Scan
from foveadent.panoramic.notation import FDI_NUMBERS


@given(records=st.integers(1, 400), count=st.integers(1, 50))
def test_the_index_is_exact(records, count):
    vectors = np.random.default_rng(records).normal(size=(records + 2, 16)).astype(np.float32)
    keys, _ = Index(np.arange(records) * 7, vectors[2:]).search(vectors[:2], count)
    assert keys.tolist() == (np.argsort(-vectors[:2] @ vectors[2:].T)[:, :count] * 7).tolist()


def test_a_scan_survives_packing_and_two_mirrorings():
    rng = np.random.default_rng(0)
    points = np.where(rng.random((38, 1)) < 0.2, np.nan, rng.integers(500, size=(38, 2)))
    labels = rng.choice(np.uint8([0, *FDI_NUMBERS]), (HEIGHT, WIDTH))
    scan = Scan(rng.integers(256, size=labels.shape, dtype=np.uint8), labels, points)
    scan = replace(
        scan, out_of_view=frozenset({18}), prostheses=frozenset({136, 225}), intraoral=True
    )
    for other in (unpack_scan(pack_scan(scan)), scan.mirrored().mirrored()):
        for part in ("pixels", "labels", "points", "out_of_view", "prostheses", "intraoral"):
            np.testing.assert_array_equal(getattr(other, part), getattr(scan, part))


def test_the_threshold_grows_with_the_gallery():
    calibration = Calibration(level=7, rate=0.001, scale=0.5)
    growth = calibration.threshold(100_000) - calibration.threshold(1000)
    assert growth == pytest.approx(0.5 * math.log(100))


def test_a_fitted_threshold_gives_its_false_match_rate():
    fitted_on, tried_on = np.random.default_rng(0).exponential(0.7, (2, 4000, 200))
    threshold = fit_tail(fitted_on.ravel(), searches=4000, trials=200).reach(200, 0.02)
    assert np.mean(tried_on.max(axis=1) >= threshold) == pytest.approx(0.02, abs=0.007)


@pytest.mark.parametrize("records", [15, 60, 500])
def test_a_lead_convinces_no_more_strangers_than_the_stated_rate(records):
    """Each query has a level of its own, as sharp and blurred films do."""
    rng = np.random.default_rng(0)

    def searches(count, records):
        evidence = rng.normal(0, 2, (count, records)) + rng.normal(15, 3, (count, 1))
        return -np.sort(-evidence)[:, :10]

    seen = searches(2000, 500)
    lead = fit_tail(seen[:, 0] - seen[:, 1:6].mean(1), searches=2000, trials=1)
    fitted = Calibration(**vars(fit_tail(seen.ravel(), searches=2000, trials=500)), lead=lead)
    passed = [
        best >= fitted.threshold(records, 0.02, rivals=rest)
        for best, *rest in searches(3000, records)
    ]
    assert np.mean(passed) <= 0.02
    assert fitted.threshold(records, 0.02, rivals=[14] * 5) < fitted.threshold(records, 0.02) - 3


def test_a_gallery_whose_strangers_all_score_higher_convinces_no_more_of_them():
    """As do films of another machine, and records that were cut like the query."""
    rng = np.random.default_rng(0)
    fitted = Calibration(**vars(fit_tail(rng.normal(15, 2, 500_000), searches=1000, trials=500)))
    searches = -np.sort(-rng.normal(20, 2, (2000, 100)))
    blind, seeing = (
        np.mean([best >= fitted.threshold(100, 0.02, rivals=rest[:n]) for best, *rest in searches])
        for n in (0, 9)
    )
    assert (blind > 0.9, seeing < 0.1) == (True, True)
    assert fitted.threshold(100, 0.02, rivals=[18] * 5) == fitted.threshold(100, 0.02)


def test_local_evidence_convinces_whatever_the_learned_similarity():
    calibration = Calibration(22, 0.001, 1, {}, 40, 0.4, local=Tail(14, 0.001, 1))
    assert calibration.evidence(0.2, 21) >= calibration.threshold(500, cosine=0.2)
    assert calibration.evidence(0.2, 19) < calibration.threshold(500, cosine=0.2)
    assert calibration.threshold(500, extent=Extent.INTRAORAL, cosine=1) == math.inf


def test_rank_counts_people_and_precision_counts_records():
    assert retrieval("a", ["b", "b", "a", "c", "a"]) == (2, pytest.approx((1 / 3 + 2 / 5) / 2))
    assert retrieval("a", []) == (math.inf, 0)
    assert share([False] * 300)["interval"] == pytest.approx([0, 0.0122], abs=1e-4)
