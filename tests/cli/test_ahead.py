import threading

import pytest
import torch

from foveadent.cli.ahead import sharing_cores, working_ahead


def test_after_the_first_two_inputs_are_worked_on_at_once_and_come_out_in_order():
    together, begun = threading.Barrier(2, timeout=60), []

    def work(number):
        begun.append(number)
        if number in (1, 2):
            together.wait()
        return 6 // (3 - number)

    with working_ahead(work, range(100), 2) as take:
        assert [take(), take(), take()] == [2, 3, 6]
        with pytest.raises(ZeroDivisionError):
            take()
        assert take() == -6
    assert max(begun) <= 8


def test_a_slow_input_does_not_leave_the_other_worker_idle():
    third_after = threading.Event()

    def work(number):
        if number == 4:
            third_after.set()
        return number != 1 or third_after.wait(60)

    with working_ahead(work, range(9), 2) as take:
        assert take()
        assert take()


def test_one_image_keeps_every_core_and_a_batch_gives_them_back():
    before = torch.get_num_threads()
    torch.set_num_threads(4)
    try:
        with sharing_cores(1) as workers:
            assert (workers, torch.get_num_threads()) == (1, 4)
        with sharing_cores(9) as workers:
            assert (workers, torch.get_num_threads()) == (2, 2)
        assert torch.get_num_threads() == 4
    finally:
        torch.set_num_threads(before)
