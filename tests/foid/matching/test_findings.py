from dataclasses import replace

import numpy as np
import pytest

from foveadent.foid.dental_work import has_brackets
from foveadent.foid.describer import load_describer
from foveadent.foid.matching.findings import Observation, tooth_findings
from foveadent.foid.matching.keypoints import find_keypoints, match_keypoints
from foveadent.foid.scan import KEY_POINTS
from foveadent.panoramic.notation import LOWER_ARCH, UPPER_ARCH


@pytest.fixture(scope="module")
def scan_of(data):
    describer = load_describer()
    return lambda name: describer.scan(data / f"ufba425/images/{name}.jpg")[0]


@pytest.fixture(scope="module")
def sound(scan_of):
    """A full dentition without dental work."""
    return scan_of("cate4-00069")


def changes(query, record):
    pairs = match_keypoints(find_keypoints(query), find_keypoints(record))
    found = tooth_findings(query, record, pairs, query_is_later=True)
    return {f.fdi: (f.observation, f.needs_review) for f in found if f.explainable is not None}


def with_metal(scan, teeth, *, depths, half_width, brightness=255):
    """`depths` are pixels from each tooth's biting edge."""
    pixels = scan.pixels.copy()
    for fdi in teeth:
        y, x = np.nonzero(scan.labels == fdi)
        depth = y.max() - y if fdi in UPPER_ARCH else y - y.min()
        band = (depth >= depths[0]) & (depth < depths[1])
        band &= np.abs(x - x[band].mean()) <= half_width
        pixels[y[band], x[band]] = brightness
    return replace(scan, pixels=pixels)


def test_time_explains_a_new_filling_but_not_one_that_has_gone(sound):
    filled = with_metal(sound, [36], depths=(0, 22), half_width=14)
    assert changes(filled, sound) == {36: (Observation.RESTORED_IN_QUERY, False)}
    assert changes(sound, filled) == {36: (Observation.RESTORED_IN_RECORD, True)}


def test_a_filling_that_is_dim_in_one_film_is_still_there(scan_of):
    record = scan_of("cate7-00047")
    flat = np.interp(record.pixels, [0, 1, 120, 255], [0, 1, 120, 145]).astype(np.uint8)
    assert changes(replace(record, pixels=flat), record) == {}


def test_brackets_are_no_restorations_and_may_come_off(sound):
    front = [fdi for fdi in UPPER_ARCH if fdi % 10 <= 5]
    braced = with_metal(sound, front, depths=(10, 23), half_width=7)
    assert set(changes(sound, braced).values()) == {(Observation.APPLIANCE_IN_RECORD, False)}
    assert set(changes(braced, sound).values()) == {(Observation.APPLIANCE_IN_QUERY, False)}


@pytest.mark.parametrize(("name", "braced"), [("cate1-00008", True), ("cate8-00179", False)])
def test_real_brackets_are_told_from_real_fillings(scan_of, name, braced):
    scan = scan_of(name)
    assert [has_brackets(scan, arch) for arch in (UPPER_ARCH, LOWER_ARCH)] == [braced] * 2


def test_a_jaw_that_was_not_recovered_is_not_sixteen_lost_teeth(sound):
    upper = np.isin(sound.labels, UPPER_ARCH)
    points = np.where([[name[0] in "12"] for name in KEY_POINTS], np.nan, sound.points)
    air = np.random.default_rng(0).integers(5, 15, upper.shape, np.uint8)
    pixels = np.where(upper | (np.arange(len(upper))[:, None] < 280), air, sound.pixels)
    toothless = replace(sound, pixels=pixels, labels=sound.labels * ~upper, points=points)
    assert len(changes(toothless, sound)) >= 14
    assert changes(replace(toothless, out_of_view=frozenset(UPPER_ARCH)), sound) == {}
