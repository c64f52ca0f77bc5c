import threading

import pytest
import torch

from foveadent.foid.describer import Description
from foveadent.threads import side_by_side


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)


def test_results_keep_their_order_though_the_first_ends_last():
    second_is_done = threading.Event()

    def work(name):
        if name == "second":
            second_is_done.set()
        return name if second_is_done.wait(30) else None

    assert side_by_side(work, ["first", "second"]) == ["first", "second"]


def test_an_error_in_one_part_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        side_by_side(lambda number: 1 / number, [1, 0, 2])


def test_two_films_find_their_keypoints_at_once(monkeypatch):
    class Film:
        intraoral = False

    both = threading.Barrier(2, timeout=30)
    monkeypatch.setattr("foveadent.foid.describer.find_keypoints", lambda scan: both.wait())
    films = [Description(Film(), None, None) for _ in range(2)]
    assert sorted(side_by_side(lambda film: film.keypoints, films)) == [0, 1]
