"""Works on a batch's next inputs while the earlier ones are written, to keep the cores busy."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from typing import TypeVar

import cv2
import torch

Input = TypeVar("Input")
Output = TypeVar("Output")

# Threads, since a process would hold its own torch. More would mostly wait for the interpreter.
_WORKERS = 2


@contextmanager
def sharing_cores(inputs: int) -> Iterator[int]:
    """Gives the number of workers. A model that is loaded within takes one worker's share."""
    cores, opencv_threads = torch.get_num_threads(), cv2.getNumThreads()
    workers = max(1, min(_WORKERS, inputs, cores))
    torch.set_num_threads(cores // workers)
    cv2.setNumThreads(cores // workers)
    try:
        yield workers
    finally:
        torch.set_num_threads(cores)
        cv2.setNumThreads(opencv_threads)


@contextmanager
def working_ahead(
    work: Callable[[Input], Output], inputs: Sequence[Input], workers: int
) -> Iterator[Callable[[], Output]]:
    """Gives a function that returns each input's output in turn, or raises its error."""
    pool = ThreadPoolExecutor(workers, "batch")
    waiting = (pool.submit(work, each) for each in inputs)
    begun: deque[Future[Output]] = deque()
    ahead = 0

    def take() -> Output:
        nonlocal ahead
        begun.extend(islice(waiting, 1 + ahead - len(begun)))
        output = begun.popleft().result()
        # Not before: libraries load their tables at first use, and two threads would both do so.
        ahead = 2 * workers  # A worker that finishes out of turn must find more to do.
        begun.extend(islice(waiting, ahead - len(begun)))
        return output

    try:
        yield take
    finally:
        pool.shutdown(cancel_futures=True)
