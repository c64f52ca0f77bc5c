"""A folder's tables hold every result in it, whichever run wrote them and however it ended."""

import errno
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from foveadent.batch import Batch
from foveadent.errors import InputWarning
from foveadent.export.writers import tracing
from foveadent.export.writers.teeth import TeethWriter
from foveadent.export.writers.tracing import TracingWriter
from foveadent.labels import read_labels
from foveadent.radiograph import Patient
from tests.ceph.heads import traced
from tests.export.writers.test_tracing import RADIOGRAPH, rows_of

RELEASED = Path(__file__).parents[2] / "released/0.2.0/results"


@pytest.fixture(autouse=True)
def without_pictures(monkeypatch):
    monkeypatch.setattr(tracing, "tracing_pdf", lambda *_, **__: b"%PDF")
    monkeypatch.setattr(tracing, "overlay_png", lambda *_, **__: b"")


def render(writer, name):
    radiograph = replace(RADIOGRAPH, patient=Patient(name=name.title()), sha256=name)
    return writer.render(radiograph, traced(source=f"{name}/ceph.dcm"))


def write(writer, name):
    return writer.store(render(writer, name))


def run(folder, *names, refused=()):
    writer = TracingWriter(folder, [])
    results = [write(writer, name) for name in names]
    writer.finish(results + [{"source": f"{name}/ceph.dcm", "error": "Blank."} for name in refused])


def listed(folder):
    return [row["patient_name"] or row["source"] for row in rows_of(folder / "measurements.csv")]


def test_a_second_run_keeps_the_first_ones_rows(tmp_path):
    run(tmp_path, "anna", "ben", refused=["cara", "dan"])
    run(tmp_path, "eva", "anna", "dan")

    assert listed(tmp_path) == ["Ben", "Eva", "Anna", "Dan", "cara/ceph.dcm"]
    assert len({row["image"] for row in rows_of(tmp_path / "landmarks.csv")}) == 4
    assert (tmp_path / "landmarks.tps").read_text().count("LM=") == 4


def test_a_killed_runs_results_are_added_and_deleted_ones_dropped(tmp_path):
    run(tmp_path, "anna", "ben")
    write(TracingWriter(tmp_path, []), "cara")
    (tmp_path / "ceph.json").unlink()
    (tmp_path / "ceph-2.json").write_text("{")

    with pytest.warns(InputWarning, match=r"ceph-2\.json"):
        run(tmp_path, "dan")

    assert listed(tmp_path) == ["cara/ceph.dcm", "Dan"]


def test_a_result_beside_an_edited_one_has_one_row(tmp_path):
    run(tmp_path, "anna")
    (tmp_path / "ceph.json").write_text((tmp_path / "ceph.json").read_text() + "\n")
    run(tmp_path, "anna")
    assert (tmp_path / "ceph.new.json").exists()
    assert listed(tmp_path) == ["Anna"]


def test_runs_at_once_share_one_table(tmp_path):
    batches = [[f"{letter}{n}" for n in range(3)] + ["all"] for letter in "abcd"]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda names: run(tmp_path, *names), batches))
    assert sorted(listed(tmp_path)) == sorted({name.title() for b in batches for name in b})
    assert not list(tmp_path.glob("*.new*"))


@pytest.mark.parametrize("stop", [KeyboardInterrupt, SystemExit])
def test_a_run_that_is_stopped_still_writes_its_table(tmp_path, stop):
    writer = TracingWriter(tmp_path, [])

    def job(name):
        if name == "cara":
            raise stop
        return render(writer, name)

    with pytest.raises(stop):
        Batch(writer, as_json=True).run(["anna", "ben", "cara"], job)
    assert listed(tmp_path) == ["Anna", "Ben"]


def test_a_full_disk_or_a_crash_costs_one_input_and_one_line(tmp_path, capsys):
    writer = TracingWriter(tmp_path, [])
    faults = {"anna": OSError(errno.ENOSPC, "No space left on device"), "ben": KeyError("Ben")}

    def job(name):
        if name in faults:
            raise faults[name]
        return render(writer, name)

    Batch(writer).run(["anna", "ben", "cara"], job)

    full, crash = capsys.readouterr().err.splitlines()
    assert "No space left on device. Free some space" in full
    assert "unforeseen error stopped it (KeyError" in crash
    assert listed(tmp_path) == ["Cara", "anna", "ben"]


def test_the_tps_file_gives_the_points_back(tmp_path):
    run(tmp_path, "anna")
    labels = read_labels(tmp_path / "landmarks.tps")
    points = labels.points(Path("ceph.dcm"), RADIOGRAPH.geometry, radiograph=RADIOGRAPH)
    assert points["S"] == pytest.approx((140, 110))


def test_a_released_folder_keeps_its_rows(tmp_path):
    folder = shutil.copytree(RELEASED, tmp_path / "results")
    [before], teeth = rows_of(folder / "measurements.csv"), rows_of(folder / "teeth.csv")

    run(folder, "anna")
    TeethWriter(folder, []).finish([])

    after, new = rows_of(folder / "measurements.csv")
    same = [key for key in before if "margin" not in key and key != "skeletal_class"]
    assert before["skeletal_class"] == "Class I, borderline III"
    assert (after["skeletal_class"], after["class_could_be"]) == ("Class I", "III")
    assert [after[key] for key in same] == [before[key] for key in same]
    assert new["patient_name"] == "Anna"
    [old], [new] = teeth, rows_of(folder / "teeth.csv")
    assert list(new.items())[:-3] == list(old.items())
    assert list(new)[-3:] == ["sides", "warnings", "warning_codes"]
