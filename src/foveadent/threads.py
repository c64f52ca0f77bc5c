"""Spreads the independent parts of one job over the cores."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 4  # More would mostly wait for the interpreter.


def side_by_side(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """The results in order, from as many threads as torch may use.

    `work` should spend its time in numpy or OpenCV. torch would start threads of its own in each.
    What it caches needs propcache's `cached_property`: Python 3.11's locks all instances at once.
    """
    with ThreadPoolExecutor(min(torch.get_num_threads(), _MOST_THREADS)) as pool:
        return list(pool.map(work, items))
