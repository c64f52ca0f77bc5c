"""Implants, pontics and restorations as evidence. The expected work is model-labelled."""

import numpy as np
import pytest

from foveadent.foid.dental_work import Work, dental_work
from foveadent.foid.describer import load_describer
from foveadent.foid.evaluation.second_exposure import second_exposure
from foveadent.foid.packing import pack_scan, unpack_scan
from foveadent.radiograph import Radiograph, read_radiograph
from tests.export.pages import pdf_text
from tests.gallery.conftest import grey
from tests.radiograph.builders import write_picture


@pytest.fixture(scope="module")
def film_of(data):
    return lambda name: read_radiograph(data / f"cariesxrays/images/{name}.jpg")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("c01", {26: (Work.FILLING,), 46: (Work.FILLING, Work.ROOT_FILLING), 11: None}),
        ("c09", {25: (Work.PONTIC,), 46: (Work.PONTIC,)}),
        ("c14", {15: (Work.IMPLANT,), 16: (Work.IMPLANT,)}),
    ],
)
def test_work_is_named_by_tooth_also_once_it_is_stored(film_of, name, expected):
    scan = unpack_scan(pack_scan(load_describer().scan(film_of(name))[0]))
    assert {fdi: dental_work(scan).get(fdi) for fdi in expected} == expected


def test_implants_that_both_films_show_agree_in_the_boards_report(
    run, identifier, numberer, film_of, tmp_path
):
    film = film_of("c14")
    identifier.enroll(film, person="P9")
    labels = numberer.number(film).labels
    later = Radiograph(second_exposure(film.pixels, labels, np.random.default_rng(0)).pixels)
    best = identifier.identify(later).candidates[0]
    assert (best.record.person, best.shared_work[15], best.shared_work[16]) == (
        "P9",
        ["implant"],
        ["implant"],
    )
    run(
        "gallery",
        "enroll",
        "--phase",
        "post-mortem",
        write_picture(tmp_path / "B.png", grey(later)),
    )
    run("gallery", "report", "--person", "P9", "--remains", "B", "--out", tmp_path / "pdf")
    assert "implant?" in pdf_text(next((tmp_path / "pdf").glob("*.pdf")).read_bytes())
