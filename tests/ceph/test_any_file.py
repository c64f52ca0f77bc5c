"""One radiograph gives the same points in any form. FORM_IMAGES says on how many to try."""

import os

import numpy as np
import pytest

from foveadent.radiograph import read_radiograph
from tests.ceph.forms import FORMS


@pytest.fixture(scope="module")
def clean(data, tracer):
    numbers = range(151, 151 + int(os.environ.get("FORM_IMAGES", "3")))
    radiographs = [read_radiograph(data / f"isbi2015/images/{number}.jpg") for number in numbers]
    return [
        (np.rint(each.pixels * 255).astype(np.uint8), tracer.trace(each)) for each in radiographs
    ]


@pytest.mark.parametrize("form", FORMS)
def test_the_points_stay_within_half_a_millimetre(form, clean, tracer, tmp_path):
    misses = []
    for pixels, expected in clean:
        file, affine = form(pixels, tmp_path / "ceph")
        found = tracer.trace(read_radiograph(file)).landmarks
        for name, point in expected.landmarks.items():
            back = np.linalg.solve(affine[:, :2], (found[name].x, found[name].y) - affine[:, 2])
            misses.append(0.1 * np.linalg.norm(back - (point.x, point.y)))
    print(f"{form.__name__}: {np.mean(misses):.2f} mm")
    assert np.mean(misses) < 0.5
