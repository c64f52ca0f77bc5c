"""Runs requests in threads, and their results on Slicer's main thread."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack
from typing import Any


class Jobs:
    def __init__(self) -> None:
        self._pending: list[tuple[Future, list[Callable[[Future], None]]]] = []

    def __len__(self) -> int:
        return len(self._pending)

    def start(self, work: Callable[[], Any], finish: Callable[[Future], None]) -> None:
        """`work` must not touch the scene or Qt. `finish` may."""
        future: Future = Future()

        def run() -> None:
            try:
                future.set_result(work())
            except Exception as error:  # noqa: BLE001  It is raised again in `finish`.
                future.set_exception(error)

        self._pending.append((future, [finish]))
        threading.Thread(target=run, daemon=True).start()

    def after_latest(self, action: Callable[[], None]) -> None:
        """Runs `action` when the job that was started last has finished, well or not."""
        self._pending[-1][1].append(lambda _: action())

    def poll(self) -> None:
        """Call it from a timer."""
        if self._pending:
            time.sleep(0.005)  # Slicer's main thread holds Python's lock even while it is idle.
        for job in [job for job in self._pending if job[0].done()]:
            if job in self._pending:  # An earlier `finish` may have let the timer fire again.
                self._pending.remove(job)
                with ExitStack() as stack:  # Each runs, even if one before it fails.
                    for finish in reversed(job[1]):
                        stack.callback(finish, job[0])
