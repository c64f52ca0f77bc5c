"""One change to the spool, and what follows from it for other jobs with the same image."""

import logging
import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator

from foveadent.files.atomic import remove
from foveadent.pacs.ledger import PASSED_OVER, Entry, Ledger, Stale
from foveadent.pacs.spool.job import RECORD, RESULTS, SOURCE, Job, State, write_record
from foveadent.pacs.spool.queue import Queue, last_number, put, select, set_fact
from foveadent.pacs.spool.source import are_two_patients

_GONE = (State.CANCELLED, PASSED_OVER)

_log = logging.getLogger(__name__)


class Books:
    """The queue and the ledger, both locked. A change is in the job's folder before either has it.

    The ledger also knows the jobs whose folders have been removed.
    """

    def __init__(self, queue: Queue, connection: sqlite3.Connection, ledger: Ledger) -> None:
        self._queue, self.connection, self.ledger = queue, connection, ledger

    def job(self, sha256: str) -> Job | None:
        return next(iter(select(self.connection, "WHERE sha256 = ?", sha256)), None)

    def job_of(self, entry: Entry) -> Job | None:
        job = self.job(entry.sha256)
        return job if job and job.number == entry.job else None

    def entry_of(self, job: Job) -> Entry:
        found = self.ledger.find(job=job.number, sha256=job.sha256)
        return found[0] if found else self.ledger.enter(job.entry)

    def last_number(self) -> int:
        return max(last_number(self.connection), self.ledger.last_job())

    def new_number(self) -> int:
        set_fact(self.connection, "last_number", number := self.last_number() + 1)
        return number

    def save(self, job: Job) -> Entry:
        job = job.settled()._replace(changed=time.time())
        write_record(self._queue.folder_of(job.sha256), job)
        put(self.connection, job)
        return self.ledger.enter(job.entry)

    def change(self, job: Job, change: Callable[[Job], Job]) -> Entry | None:
        """From the job as it is now, since its steps and its delivery go on side by side.

        One that has been cancelled meanwhile stays so.
        """
        now = self.job(job.sha256)
        return self.save(change(now)) if now and now.state is not State.CANCELLED else None

    def remove(self, job: Job) -> None:
        """Its entry stays in the ledger."""
        folder = self._queue.folder_of(job.sha256)
        # One by one, to wait for readers on Windows. Without its record, the image is a new job.
        for file in (*folder.glob(RESULTS), folder / SOURCE, folder / RECORD):
            remove(file)
        shutil.rmtree(folder, ignore_errors=True)  # The same image may just be arriving again.
        self.connection.execute("DELETE FROM jobs WHERE number = ?", [job.number])

    def cancel(self, entry: Entry, reason: str, cause: Stale | None) -> None:
        """With a `cause`, what has gone out is stale, and the image stays cancelled if resent."""
        if job := self.job_of(entry):
            self.save(job.moved(State.CANCELLED, reason)._replace(pending={}, held={}, remark=""))
        else:
            self.ledger.enter(entry._replace(state=State.CANCELLED.value, reason=reason))
        if cause:
            self.ledger.reject(entry.source, reason)
            self.ledger.mark(entry, cause)
        _log.info("Job %s: cancelled", entry.job)
        self.weigh(entry)

    def admit(self, entry: Entry, *, is_new: bool = False) -> None:
        """Holds what has been learned of a job's image against all that the ledger knows.

        If it `is_new`, what has gone out for another patient is stale.
        """
        if reason := self.ledger.rejection_of(entry.source):
            return self.cancel(entry, reason, Stale.REJECTED)
        for rival in rivals(entry, self.ledger.same_image(entry.source)) if is_new else ():
            self.ledger.mark(rival, Stale.DISPUTED)
        self.weigh(entry)

    def weigh(self, entry: Entry) -> None:
        """Holds the jobs that have its image under two patients, and frees those that no longer do.

        Only a person, or a rejection note, can tell which patient is right.
        """
        group = self.ledger.same_image(entry.source)
        for each in (each for each in group if each.state not in _GONE):
            job = self.job_of(each)
            released = job.released if job else 0
            if any((rival.job or 0) > released for rival in rivals(each, group)):
                disputed = True
            else:  # One of them may share only its UID with a third.
                others = list(rivals(each, self.ledger.same_image(each.source)))
                disputed = any((rival.job or 0) > released for rival in others)
                if not others:
                    self.ledger.unmark(each, Stale.DISPUTED)
            if job and job.disputed != disputed:
                self.save(job._replace(disputed=disputed))
                if disputed:
                    _log.warning("Job %d: its image has come under two patients", job.number)


def rivals(entry: Entry, group: list[Entry]) -> Iterator[Entry]:
    """Those that still stand, and name another patient."""
    standing = (each for each in group if each.state not in _GONE)
    return (each for each in standing if are_two_patients(entry.source, each.source))
