import json

import cv2
import numpy as np
import pytest

from foveadent.errors import InputError
from foveadent.foid.evaluation.second_exposure import Condition, second_exposure
from foveadent.panoramic import arch
from foveadent.panoramic.evaluation.conditions import CONDITIONS
from foveadent.panoramic.notation import LOWER_ARCH, UPPER_ARCH
from foveadent.panoramic.numberer import ToothNumberer
from foveadent.radiograph import Radiograph, read_label_map, read_radiograph
from tests import strangers


@pytest.fixture(scope="module")
def film(data):
    """A full dentition at its true aspect, and its labels."""
    pixels = read_radiograph(data / "ufba425/images/cate1-00044.jpg").pixels
    labels = read_label_map(data / "ufba425/masks/cate1-00044.png")
    return cv2.resize(pixels, (906, 512)), cv2.resize(
        labels, (906, 512), interpolation=cv2.INTER_NEAREST_EXACT
    )


def share_right(dentition, labels):
    return np.mean(dentition.labels[labels > 0] == labels[labels > 0])


def test_unseen_teeth_get_their_numbers(cli, data, ufba):
    run = cli("evaluate", "teeth", *ufba["test"][::6], "--labels", data / "ufba425/masks", "--json")
    scores = json.loads(run.stdout)
    assert scores["refused"] == 0
    assert scores["numbered"]["f1"] > 0.92
    assert scores["numbered"]["dice_a_tooth"] > 0.84


@pytest.mark.parametrize(("jaw", "count"), [("network", 8), ("syn", 3), ("multi-atlas", 2)])
def test_another_machines_teeth_and_jaws_are_found(cli, data, jaw, count):
    images = sorted((data / "abdi/images").iterdir())[70 : 70 + count]
    labels = "--labels", data / "abdi/teeth", "--mandibles", data / "abdi/mandible"
    scores = json.loads(cli("evaluate", "teeth", *images, *labels, "--jaw", jaw, "--json").stdout)
    assert scores["dice_as_one_mask"] > 0.85
    assert scores["jaw"]["median_error"]["all"] < 0.035


@pytest.mark.parametrize(
    "change",
    [
        np.rot90,
        lambda image: np.rot90(image, 2),
        lambda image: np.pad(image, ((140, 60), (220, 160))),
        lambda image: image[70:470, 130:780],
        lambda image: image[:, :450],
        lambda image: image[::2, ::2],
        lambda image: image.repeat(4, axis=0).repeat(3, axis=1),
    ],
    ids=["on its side", "upside down", "wide borders", "tight", "half", "small", "large"],
)
def test_numbers_hold_in_any_frame(numberer, film, change):
    pixels, labels = (np.ascontiguousarray(change(each)) for each in film)
    assert share_right(numberer.number(Radiograph(pixels)), labels) > 0.85


@pytest.mark.parametrize(("name", "turns"), [("076", 0), ("076", 2), ("081", 0), ("095", 0)])
def test_a_lone_maxilla_is_not_taken_for_a_turned_mandible(numberer, data, name, turns):
    whole = read_radiograph(data / f"abdi/images/{name}.jpg")
    rng = np.random.default_rng([0, list(Condition).index("maxilla"), int(whole.sha256[:12], 16)])
    later = second_exposure(
        whole.pixels, numberer.number(whole).labels, rng, condition=Condition.MAXILLA
    )
    dentition = numberer.number(Radiograph(np.ascontiguousarray(np.rot90(later.pixels, turns))))
    assert (dentition.turns, dentition.extent) == (turns, "maxilla")
    assert set(LOWER_ARCH) <= dentition.out_of_view


def test_a_negative_is_read(numberer, film):
    assert share_right(numberer.number(Radiograph(1 - film[0])), film[1]) > 0.85


@pytest.mark.parametrize(
    ("orientation", "mirror", "mirrored"),
    [
        (None, False, False),
        (None, True, True),
        (("R", "F"), False, True),
        (("R", "F"), True, False),
        (("L", "F"), False, False),
    ],
)
def test_sides_follow_the_file_and_the_flag(numberer, film, orientation, mirror, mirrored):
    dentition = numberer.number(Radiograph(film[0], patient_orientation=orientation), mirror=mirror)
    assert dentition.mirrored == mirrored
    assert share_right(dentition, arch.OTHER_SIDE[film[1]] if mirrored else film[1]) > 0.85
    assert (dentition.landmarks["angle_right"][0] > 453) == mirrored


def test_a_tooth_lies_at_its_masks_centroid(numberer, film):
    dentition = numberer.number(Radiograph(film[0]))
    assert [tooth.fdi for tooth in dentition.teeth] == np.unique(dentition.labels)[1:].tolist()
    for tooth in dentition.teeth:
        assert np.argwhere(dentition.labels == tooth.fdi).mean(0) == pytest.approx(
            [tooth.y, tooth.x]
        )


def test_a_jaw_without_teeth_gets_a_warning_and_its_landmarks(numberer, data):
    dentition = numberer.number(read_radiograph(data / "abdi/images/005.jpg"))
    assert (dentition.teeth, len(dentition.landmarks)) == ((), 6)
    assert "No teeth" in dentition.warnings[0]


def test_other_pictures_are_refused_with_the_cause(numberer, data, tmp_path):
    for radiograph, cause in [
        (strangers.blank(), "blank"),
        (strangers.noise(), "noise"),
        (strangers.landscape(tmp_path / "photo.jpg"), "photograph"),
        (read_radiograph(data / "isbi2015/images/200.jpg"), "cephalogram"),
        (read_radiograph(data / "hamedan/images/011.jpg"), "cephalogram"),
    ]:
        with pytest.raises(InputError, match=f"not a panoramic.*{cause}"):
            numberer.number(radiograph)
    assert "not recognised" in numberer.number(radiograph, check_view=False).warnings[0]


@pytest.mark.parametrize("shape", [(1, 1), (2, 3000), (3000, 3), (9, 9)])
def test_a_sliver_is_refused(numberer, shape):
    with pytest.raises(InputError):
        numberer.number(Radiograph(np.random.default_rng(0).random(shape, np.float32)))


@pytest.mark.parametrize(
    "options",
    [[], *(["--recipe", each, "--imagenet", "none"] for each in ("mask-rcnn", "mask-rcnn-small"))],
)
def test_a_users_model_trains_and_loads(cli, data, ufba, film, tmp_path, options):
    labelled = *ufba["val"][:2], "--labels", data / "ufba425/masks"
    assert (
        cli("train", "teeth", *labelled, "--steps", 2, "--out", tmp_path, *options).exit_code == 0
    )
    dentition = ToothNumberer(model=tmp_path).number(Radiograph(film[0]))
    assert "angle_left" in dentition.landmarks
    assert options or share_right(dentition, film[1]) > 0.8


@pytest.mark.parametrize("condition", ["mandible", "maxilla", "light-box", "few-teeth"])
def test_harder_films_are_numbered(cli, data, ufba, condition):
    options = "--labels", data / "ufba425/masks", "--condition", condition, "--json"
    scores = json.loads(cli("evaluate", "teeth", *ufba["val"][:3], *options).stdout)
    assert scores["refused"] == 0
    assert scores["numbered"]["f1"] > (0.6 if condition == "few-teeth" else 0.9)


@pytest.mark.parametrize(("jaw", "lost"), [("mandible", UPPER_ARCH), ("maxilla", LOWER_ARCH)])
def test_a_jaw_that_was_not_recovered_is_out_of_view(numberer, film, jaw, lost):
    pixels = CONDITIONS[jaw](*film, np.random.default_rng(0))[0]
    dentition = numberer.number(Radiograph(pixels.clip(0, 1).astype(np.float32)))
    assert (dentition.extent, dentition.out_of_view) == (jaw, set(lost))
    assert "partial-jaws" in [warning.code for warning in dentition.warnings]


@pytest.mark.parametrize(
    ("image", "names", "code"),
    [
        ("cariesxrays/images/c14.jpg", {"implant 15", "implant 16"}, "prostheses"),
        ("cariesxrays/images/c09.jpg", {"pontic 25", "pontic 46"}, "prostheses"),
        ("ufba425/images/cate6-00036.jpg", {"55", "65", "75", "85"}, "mixed-dentition"),
    ],
)
def test_what_is_no_permanent_tooth_is_named_and_warned_of(numberer, data, image, names, code):
    """The expected names are model-labelled."""
    dentition = numberer.number(read_radiograph(data / image))
    assert names <= {other.name for other in dentition.others}
    assert code in [warning.code for warning in dentition.warnings]
    artificial = {other.place for other in dentition.others if other.kind != "milk"}
    assert artificial.isdisjoint(tooth.fdi for tooth in dentition.teeth)


def test_a_gap_that_allows_two_numberings_flags_its_teeth(numberer, data, film):
    dentition = numberer.number(read_radiograph(data / "ufba425/images/cate9-00004.jpg"))
    flagged = [tooth for tooth in dentition.teeth if tooth.rival]
    assert flagged
    assert all(tooth.is_doubtful and abs(tooth.rival - tooth.fdi) in (1, 10) for tooth in flagged)
    assert "ambiguous-teeth" in [warning.code for warning in dentition.warnings]
    assert not any(tooth.rival for tooth in numberer.number(Radiograph(film[0])).teeth)


def test_only_a_childs_third_molars_are_not_formed(cli, data):
    child, adult = (
        json.loads(cli("teeth", data / "ufba425/images" / name, "--json").stdout)
        for name in ("cate6-00036.jpg", "cate9-00004.jpg")
    )
    lacking = {18, 28, 38, 48} - {tooth["fdi"] for tooth in child["teeth"]}
    assert lacking
    assert (set(child["not_formed"]), lacking & set(child["absent"])) == (lacking, set())
    assert (adult["not_formed"], bool({18, 28, 38, 48} & set(adult["absent"]))) == ([], True)


@pytest.mark.parametrize(("options", "side"), [((), "left"), (("--mirror",), "right")])
def test_the_assumed_side_is_in_each_output(cli, data, tmp_path, options, side):
    run = cli("teeth", data / "ufba425/images/cate1-00044.jpg", "--out", tmp_path, *options)
    words = f"right is taken to be on the viewer's {side}"
    assert words in run.stdout
    for name in ("*.teeth.json", "*.mrk.json", "*.seg.nrrd", "teeth.csv"):
        assert words.encode() in next(tmp_path.glob(name)).read_bytes()
