import json
import re
from dataclasses import replace

import numpy as np
import pytest

from foveadent.errors import InputError
from foveadent.export.identity.report import shortlist_html
from foveadent.foid.evaluation.second_exposure import Condition
from foveadent.foid.matching.findings import Observation
from foveadent.gallery import Phase
from tests.radiograph.builders import write_picture


@pytest.mark.parametrize("condition", Condition)
def test_the_person_comes_first(identifier, later, condition):
    best, *others = identifier.identify(later(1, condition)).candidates
    assert (best.record.person, best.convincing) == ("P1", True)
    assert best.mirrored == (condition is Condition.MIRRORED)
    assert [other.convincing for other in others] == [False] * 3


@pytest.mark.parametrize(
    "change",
    [np.rot90, lambda pixels: np.rot90(pixels, 2), lambda pixels: 1 - pixels],
    ids=["on its side", "upside down", "negative"],
)
def test_a_turned_or_inverted_film_gives_the_same_match(identifier, later, change):
    film = later(1)
    changed = replace(film, pixels=np.ascontiguousarray(change(film.pixels)))
    usual, best = (identifier.identify(each).candidates[0] for each in (film, changed))
    assert (best.record.person, best.convincing, best.mirrored) == ("P1", True, False)
    assert best.cosine == pytest.approx(usual.cosine, abs=0.02)


def test_a_mirrored_film_is_said_to_be(identifier, later):
    assert "only when mirrored" in " ".join(
        identifier.identify(later(2, Condition.MIRRORED)).warnings
    )


def test_a_stranger_has_no_convincing_candidate(identifier, later):
    shortlist = identifier.identify(later(5))
    assert not shortlist.convincing
    assert "No convincing candidate" in shortlist_html(shortlist)


def test_time_explains_lost_teeth_but_not_new_ones(identifier, films, later):
    def flagged(shortlist, observation):
        return [
            f.needs_review for f in shortlist.candidates[0].findings if f.observation is observation
        ]

    lost = flagged(identifier.identify(later(1, Condition.THIRD_LOST)), Observation.ONLY_IN_RECORD)
    identifier.enroll(later(4, Condition.THIRD_LOST), person="P4")
    gained = flagged(identifier.identify(films[4]), Observation.ONLY_IN_QUERY)
    assert min(len(lost), len(gained)) >= 4
    assert (any(lost), all(gained)) == (False, True)


def test_phases_and_incidents_are_kept_apart(identifier, films, later):
    identifier.enroll(later(0), person="Body 1", phase=Phase.POST_MORTEM, incident="Flood")
    backwards = identifier.identify(films[0], phase=Phase.ANTE_MORTEM)
    assert [candidate.record.person for candidate in backwards.candidates] == ["Body 1"]
    with pytest.raises(InputError, match="no ante-mortem record of the incident"):
        identifier.identify(later(0), incident="flood")


def test_reconciliation_shows_conflicts_and_who_is_left(
    cli, identifier, gallery_file, later, tmp_path
):
    remains = {"B1": later(1), "B2": later(1, Condition.HALF_JAW), "B3": later(2), "B4": later(5)}
    for name, film in remains.items():
        identifier.enroll(film, person=name, phase=Phase.POST_MORTEM)
    result = json.loads(
        cli("reconcile", "--gallery", gallery_file, "--out", tmp_path / "out", "--json").stdout
    )
    assert [(c["remains"], c["people"]) for c in result["conflicts"]] == [(["B1", "B2"], ["P1"])]
    assert (result["unmatched_remains"], result["unmatched_people"]) == (["B4"], ["P0", "P3"])
    assert "more than one set of remains" in (tmp_path / "out/reconciliation.html").read_text()


def test_the_report_is_self_contained_and_names_stay_text(
    cli, identifier, gallery_file, films, later, tmp_path
):
    name = "=1+1<script>alert(1)</script>"
    identifier.enroll(films[4], person=name)
    query = write_picture(tmp_path / "query.png", np.rint(later(4).pixels * 255).astype(np.uint8))
    cli(
        "gallery",
        "conclude",
        "probable",
        "--gallery",
        gallery_file,
        "--person",
        name,
        "--image",
        query,
        "--examiner",
        "E",
    )
    run = cli(
        "identify",
        "--gallery",
        gallery_file,
        "--top",
        2,
        query,
        "--out",
        tmp_path / "out",
        "--json",
    )
    result = json.loads(run.stdout)
    assert (result["convincing"], len(result["candidates"])) == (True, 2)
    assert (result["candidates"][0]["person"], result["candidates"][0]["conclusion"]) == (
        name,
        "probable",
    )
    page = (tmp_path / "out/query.candidates.html").read_text()
    assert "<script" not in page
    assert set(re.findall(r'(?:href|src)="(#|data:|)', page)) == {"#", "data:"}
    assert f"'{name}" in (tmp_path / "out/candidates.csv").read_text()


@pytest.mark.parametrize("ending", [".teeth.json", ".teeth.mrk.json", ".teeth.seg.nrrd"])
def test_what_teeth_writes_can_be_given_back(cli, gallery_file, films, tmp_path, ending):
    found = json.loads(cli("teeth", films[0].source, "--out", tmp_path, "--json").stdout)["teeth"]
    options = "--gallery", gallery_file, "--teeth", next(tmp_path.glob(f"*{ending}")), "--json"
    attention = json.loads(cli("identify", films[0].source, *options).stdout)["attention"]
    assert {name for name in attention if name.isdigit()} == {str(tooth["fdi"]) for tooth in found}


def test_corrected_numbers_replace_the_networks(identifier, numberer, films):
    teeth = {tooth.fdi: (tooth.x, tooth.y) for tooth in numberer.number(films[0]).teeth}
    teeth[15] = teeth.pop(14)
    assert identifier.enroll(films[0], person="P0", corrections=teeth).status == "corrected"
    findings = identifier.identify(films[0]).candidates[0].findings
    assert (14, 15) in [(finding.query_fdi, finding.record_fdi) for finding in findings]
