import json

from foveadent.ceph.saved import history
from foveadent.ceph.tracing import Landmark, Tracing
from foveadent.ceph.visit import Visit
from foveadent.export.writers.tracing import TracingWriter
from foveadent.labels.average_head import AVERAGE_HEAD


def test_results_of_one_name_are_compared_only_with_corrections(tmp_path, monkeypatch):
    """They have no image's hash, so each might be any other's case."""

    writer = TracingWriter(None, [])

    def save(name, patient, **more):
        head = {n: Landmark(at.real + patient, at.imag, 1.0) for n, at in AVERAGE_HEAD.items()}
        visit = Visit(Tracing(head, f"{patient}/ceph.png"), **more)
        (tmp_path / name).write_text(json.dumps(writer.render_visit(visit).result))

    for patient in range(20):
        save(f"{patient}.json", patient)
    save("7-analysis.json", 7, revision=1, points_source="7.mrk.json")
    compared, is_one_case = [], history._is_one_case
    monkeypatch.setattr(
        history, "_is_one_case", lambda *pair: compared.append(pair) or is_one_case(*pair)
    )
    saved = history.History([tmp_path])
    assert [each.path.name for each in saved.revisions if not saved.is_current(each)] == ["7.json"]
    assert len(compared) == 21
