"""Delivers finished results, and waits longer each time that the archive is down."""

import logging
import time

from pydicom import dcmread

from foveadent.errors import UnreachableError
from foveadent.pacs.destination import Destination
from foveadent.pacs.sending import send
from foveadent.pacs.spool import Job, Spool, State

_FIRST_WAIT, _LONGEST_WAIT = 1.0, 300.0

_log = logging.getLogger(__name__)


class Delivery:
    """The wait lives only in memory, so a restart tries at once. So does `pacs retry`."""

    def __init__(self, spool: Spool, destination: Destination) -> None:
        self._spool, self._destination = spool, destination
        self._wait, self._due, self._retries = _FIRST_WAIT, 0.0, spool.retries()

    def step(self) -> bool:
        """Whether there may be more to do at once."""
        if (retries := self._spool.retries()) != self._retries:
            self._wait, self._due, self._retries = _FIRST_WAIT, 0.0, retries
        if time.monotonic() < self._due or not (jobs := self._spool.jobs(State.READY, 1)):
            return False
        self._spool.count_attempt(jobs[0])  # If it fails in any way, it goes behind the others.
        try:
            self._deliver(jobs[0])
        except UnreachableError as error:
            _log.warning("%s Trying again in %.0f s.", error, self._wait)
            self._due, self._wait = (
                time.monotonic() + self._wait,
                min(2 * self._wait, _LONGEST_WAIT),
            )
            return False
        self._wait = _FIRST_WAIT
        return True

    def _deliver(self, job: Job) -> None:
        files, refusals = self._spool.results(job), []
        answers = send([dcmread(file) for file in files], self._destination) if files else ()
        for file, refusal in zip(files, answers, strict=True):
            if refusal:
                refusals.append(refusal)
            else:
                file.unlink()
        if refusals:
            self._spool.move(job, State.REFUSED, " ".join(refusals))
            _log.warning("Job %d: %s", job.number, " ".join(refusals))
        else:
            self._spool.move(job, State.DELIVERED, job.reason)
            _log.info("Job %d: delivered", job.number)
