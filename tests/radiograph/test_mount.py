import cv2
import numpy as np
import pytest

from foveadent.radiograph import read_radiograph
from foveadent.radiograph.mount import find_films
from tests.radiograph.mounts import FOUR, FOUR_IN_A_ROW, FULL_MOUTH, TWO, mounted

LAYOUTS = {"2": TWO, "4 in a row": FOUR_IN_A_ROW, "2 by 2": FOUR, "18": FULL_MOUTH}


@pytest.fixture(scope="module")
def windows(ufba):
    """Bitewings as they might be cut from panoramics."""
    films = [read_radiograph(path).pixels for path in ufba["val"][:9]]
    return [film[215:350, left : left + 105] for film in films for left in (105, 300)]


def as_scanned(picture):
    """With lettering, slightly askew, noisy and compressed."""
    picture = cv2.putText(picture.copy(), "R  12/03/2019", (50, 36), 0, 1.0, 0.5, 2)
    turn = cv2.getRotationMatrix2D(np.divide(picture.shape[::-1], 2).tolist(), 0.6, 1)
    picture = cv2.warpAffine(picture, turn, picture.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    picture = picture + np.random.default_rng(0).normal(0, 0.008, picture.shape)
    packed = cv2.imencode(".jpg", (255 * picture.clip(0, 1)).astype(np.uint8))[1]
    return cv2.imdecode(packed, 0) / np.float32(255)


def assert_found(picture, boxes):
    found = np.array(find_films(picture))
    assert len(found) == len(boxes)
    assert np.abs(found[:, None] - boxes).max(2).min(0).max() < 24  # 3 mm


@pytest.mark.parametrize("saved", [np.asarray, as_scanned])
@pytest.mark.parametrize("ground", [0, 0.25, 1])
@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_a_mount_is_split_into_its_films(windows, layout, ground, saved):
    picture, boxes = mounted(windows, layout, ground=ground)
    assert_found(saved(picture), boxes)


@pytest.mark.parametrize("gap", [0, 0.25])
@pytest.mark.parametrize(("columns", "rows"), [(2, 1), (4, 1), (2, 2), (6, 3)])
def test_films_that_touch_are_parted_at_their_seams(windows, columns, rows, gap):
    layout = [((41 + gap) * x, (31 + gap) * y, 41, 31) for y in range(rows) for x in range(columns)]
    assert_found(*mounted(windows, layout, margin=0))


@pytest.mark.parametrize("layout", [TWO[:1], FOUR], ids=["alone", "mounted"])
def test_black_air_between_the_jaws_does_not_part_a_bitewing(windows, layout):
    opened = [np.insert(film, [67] * 8, 0, axis=0) for film in windows]
    assert_found(*mounted(opened, layout))


def test_films_are_listed_row_by_row(windows):
    picture, boxes = mounted(windows, FOUR)
    assert np.abs(find_films(picture) - boxes).max() < 8


def test_no_panoramic_is_taken_for_a_mount(data):
    paths = sorted(data.glob("[uac]*/images/*.jpg"))
    panoramics = [path for path in paths if "aariz" not in path.parts]
    assert len(panoramics) == 587
    assert [p.name for p in panoramics[::3] if find_films(read_radiograph(p).pixels)[1:]] == []


@pytest.mark.parametrize("shape", [(1, 1), (3, 2000), (500, 700)])
def test_a_blank_picture_is_one_film(shape):
    assert find_films(np.zeros(shape, np.float32)) == [(0, 0, *shape[::-1])]


@pytest.mark.parametrize("grain", [0, 0.015])
@pytest.mark.parametrize("margins", [((0, 0), (0, 260)), ((260, 0), (0, 0)), ((0, 0), (140, 140))])
def test_a_part_of_the_jaws_beside_a_blank_margin_is_one_film(data, margins, grain):
    part = read_radiograph(data / "ufba425/images/cate2-00016.jpg").pixels[120:400, :250]
    picture = np.pad(part, margins)
    picture += np.random.default_rng(0).normal(0, grain, picture.shape).astype(np.float32)
    assert len(find_films(picture)) == 1
