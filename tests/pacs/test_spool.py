import json
import shutil
import threading
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foveadent.files.atomic import remove
from foveadent.pacs.spool import Spool, State, Step, decisions
from foveadent.pacs.spool.job import RESULTS
from foveadent.pacs.spool.upkeep import back_up, check
from tests.files.disk import open_to_others
from tests.pacs.jobs import job_of, ready


def contents(spool):
    jobs = [job for state in State for job in spool.jobs(state)]
    return {job.number: (job, spool.source(job).read_bytes(), spool.results(job)) for job in jobs}


def restarted(spool):
    """As the node opens it."""
    (spool := Spool(spool.folder)).queue.rebuild()
    spool.sweep(delivered_days=7, set_aside_days=30)
    return spool


@pytest.mark.parametrize("mishap", ["deleted", "emptied", "older"])
def test_a_lost_queue_is_rebuilt_as_it_was(spool, mishap, caplog):
    done, aside = ready(spool), ready(spool)
    older = spool.queue.path.read_bytes()
    spool.move(done, State.DELIVERED)
    spool.move(aside, State.SET_ASIDE, "Why")
    spool.report(ready(spool, pending=list(Step)), Step.ENROLMENT, doubt="Whose?")
    spool.add(b"waiting")
    before = contents(spool)
    spool.queue.path.unlink()
    if mishap != "deleted":
        spool.queue.path.write_bytes(older if mishap == "older" else b"")
    assert contents(restarted(spool)) == before
    assert "rebuilt from its folders. Jobs corrected: 4" in caplog.text
    assert spool.add(b"next") == 5


@settings(max_examples=15)
@given(st.lists(st.tuples(st.sampled_from("ammrsc"), st.integers(0, 2)), max_size=10))
def test_any_older_queue_gives_way_to_the_folders(tmp_path_factory, actions):
    spool = Spool(tmp_path_factory.mktemp("spool"), create=True)
    older = spool.queue.path.read_bytes()
    for action, which in actions:
        job = job_of(spool, spool.add(b"%d" % which))
        if action == "m":
            spool.move(job, [State.DELIVERED, State.SET_ASIDE, State.REFUSED][which])
        elif action == "r":
            decisions.retry(spool)
        elif action == "s":
            spool.sweep(delivered_days=0, set_aside_days=0)
        elif action == "c":
            older = spool.queue.path.read_bytes()
    before = contents(spool)
    spool.queue.path.write_bytes(older)
    assert contents(restarted(spool)) == before


def test_an_image_without_any_record_is_processed_and_never_removed(spool):
    folder = spool.source(ready(spool)).parent
    (folder / "job.json").write_text("{")
    spool.queue.path.unlink()
    assert [job.sha256 for job in restarted(spool).jobs(State.WAITING)] == [folder.name]


def test_a_restart_remembers_how_often_a_job_was_begun(spool):
    spool.count_attempt(job_of(spool, spool.add(b"one")))
    assert job_of(restarted(spool), 1).attempts == 1


@pytest.mark.parametrize("start", [0, 4096])
def test_a_damaged_queue_gets_a_message_and_is_repaired(cli, spool, start):
    ready(spool)
    before, whole = contents(spool), spool.queue.path.read_bytes()
    spool.queue.path.write_bytes(whole[:start].ljust(len(whole), b"?"))
    for command in (["status"], ["check"], ["listen", "--port", 0, "--send-to", "A@127.0.0.1:1"]):
        run = cli("pacs", *command, "--spool", spool.folder)
        assert (run.exit_code, "pacs check --repair" in run.stderr) == (1, True)
    run = cli("pacs", "check", "--repair", "--spool", spool.folder)
    assert (run.stdout, contents(spool)) == ("The spool is sound.\n", before)


def test_a_check_finds_a_changed_image_and_an_older_queue(cli, spool):
    spool.source(ready(spool)).write_bytes(b"rot")
    older = spool.queue.path.read_bytes()
    ready(spool)
    spool.queue.path.write_bytes(older)
    run = cli("pacs", "check", "--spool", spool.folder)
    assert run.exit_code == 1
    assert [line.split(".")[0] for line in sorted(run.stdout.splitlines())] == [
        "Job 2 is missing from the queue",
        "The image of job 1 is damaged or gone",
    ]


def test_a_check_and_a_backup_are_safe_while_jobs_come_and_go(cli, spool, tmp_path):
    waiting, stop = spool.add(b"waiting"), threading.Event()

    def work():
        while not stop.wait(0.01):
            job = ready(spool)
            for file in spool.results(job):
                remove(file)
            spool.move(job, State.DELIVERED)
            spool.sweep(delivered_days=0, set_aside_days=0)

    (worker := threading.Thread(target=work)).start()
    try:
        for round in range(8):
            back_up(spool, copy := tmp_path / f"copy{round}")
            assert check(spool) + check(Spool(copy)) == []
            assert contents(Spool(copy))[waiting][1] == b"waiting"
    finally:
        stop.set()
        worker.join()
    assert "exists already" in cli("pacs", "backup", "--spool", spool.folder, copy).stderr


@pytest.mark.parametrize("file", ["job.json", RESULTS])
def test_an_old_job_goes_whole_though_someone_is_reading_it(spool, file):
    spool.move(job := ready(spool), State.SET_ASIDE, "Why")
    folder = spool.source(job).parent
    with next(folder.glob(file)).open("rb") as reader:
        threading.Timer(0.5, reader.close).start()
        spool.sweep(delivered_days=0, set_aside_days=0)
    assert (folder.exists(), check(spool)) == (False, [])


def test_a_backup_is_a_spool_that_only_its_owner_reads(cli, spool, tmp_path):
    ready(spool)
    cli("pacs", "backup", "--spool", spool.folder, copy := tmp_path / "copy")
    shutil.rmtree(spool.folder)
    assert not open_to_others(copy, *copy.rglob("*"))
    assert len(Spool(copy).results(job_of(Spool(copy), 1))) == 2


def test_a_job_is_delivered_only_once_no_step_is_pending(cli, spool):
    job = ready(spool, pending=list(Step))
    spool.move(job, State.DELIVERED)
    spool.report(job, Step.STUDIES, fault="Full.")
    spool.sweep(delivered_days=0, set_aside_days=0)
    assert job_of(spool, 1).state == State.RETRYING
    spool.report(job, Step.ENROLMENT, doubt="Whose?")
    (listed,) = json.loads(cli("pacs", "status", "--spool", spool.folder, "--json").stdout)["jobs"]
    assert (listed["state"], listed["owed"], listed["held"]) == ("held", ["studies"], ["enrolment"])
    spool.report(job, Step.STUDIES)
    decisions.retry(spool)
    assert [each.number for each in spool.pending(Step.ENROLMENT)] == [1]
    spool.report(job, Step.ENROLMENT)
    assert (job_of(spool, 1).state, job_of(spool, 1).explanation) == (State.DELIVERED, "")


def test_finished_files_go_after_their_time(spool, monkeypatch):
    spool.add(b"one"), spool.add(b"two")
    done, waiting = spool.jobs(State.WAITING)
    spool.move(done, State.DELIVERED)
    now = time.time()
    for days, kept in ((6, True), (8, False)):
        monkeypatch.setattr("time.time", lambda days=days: now + days * 86400)
        spool.sweep(delivered_days=7, set_aside_days=30)
        assert (spool.source(done).exists(), spool.source(waiting).exists()) == (kept, True)


def test_an_older_queue_has_no_waiting_image_removed(spool):
    spool.move(job_of(spool, spool.add(b"one")), State.DELIVERED)
    older = spool.queue.path.read_bytes()
    spool.add(b"one")
    spool.queue.path.write_bytes(older)
    spool.sweep(delivered_days=0, set_aside_days=0)
    assert contents(spool)[1][:2] == (spool.jobs(State.WAITING)[0], b"one")


def test_half_an_image_that_a_kill_left_is_removed(spool):
    (folder := spool.queue.folder_of("a" * 64)).mkdir(parents=True)
    (folder / f".{'1' * 16}.partial").write_bytes(b"half")
    assert (sum(restarted(spool).counts().values()), folder.exists()) == (0, False)
