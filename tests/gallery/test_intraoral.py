"""Periapicals, bitewings and mounts, all simulated, as a team would use them."""

import json
import shutil

import numpy as np
import pydicom
import pytest

from foveadent.bundles import shipped_bundle
from foveadent.errors import InputError
from foveadent.export.dicom.source import as_secondary_capture
from foveadent.export.identity.pair_view import pair_json
from foveadent.export.identity.pictures import find_pictures
from foveadent.foid.describer import load_describer
from foveadent.foid.evaluation import calibrating
from foveadent.foid.evaluation.intraoral_exposure import bitewing, periapical
from foveadent.foid.intraoral.network import WEIGHTS
from foveadent.gallery import Gallery, Phase
from foveadent.gallery.identifier import Identifier
from foveadent.gallery.originals import Originals
from foveadent.radiograph import Radiograph, read_radiograph
from tests.export.pages import pdf_text
from tests.radiograph.builders import write_picture
from tests.radiograph.mounts import FOUR_IN_A_ROW, FULL_MOUTH, TWO, mounted
from tests.radiograph.test_region import coded

MOLARS = 45, 46, 47


@pytest.fixture(scope="module")
def scans(films):
    describer = load_describer()
    return [describer.scan(film)[0] for film in films]


@pytest.fixture(scope="module")
def periapical_of(scans):
    def expose(person, teeth=MOLARS):
        return periapical(scans[person], teeth, np.random.default_rng(person)).pixels

    return expose


@pytest.fixture(scope="module")
def bitewings_of(scans):
    """P2 has no back teeth."""

    def expose(person, seed=0):
        rng = np.random.default_rng([person, seed])
        return [bitewing(scans[person], rng, left=left).pixels for left in (False, True)]

    return expose


@pytest.fixture
def saved(tmp_path):
    def save(name, pixels):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        return write_picture(tmp_path / name, np.rint(255 * pixels).astype(np.uint8))

    return save


@pytest.mark.parametrize(
    "change",
    [np.asarray, np.rot90, lambda p: np.rot90(p, 2), np.fliplr, lambda p: 1 - p],
    ids=["as it is", "on its side", "upside down", "mirrored", "negative"],
)
@pytest.mark.parametrize("region", [None, "45-47"])
def test_a_periapical_finds_its_person_and_never_convinces(
    identifier, periapical_of, change, region
):
    film = Radiograph(np.ascontiguousarray(change(periapical_of(1))))
    shortlist = identifier.identify(film, intraoral=True, region=region)
    best = shortlist.candidates[0]
    assert (best.record.person, best.convincing, best.threshold) == ("P1", False, None)
    assert {finding.record_fdi for finding in best.findings} >= set(MOLARS)
    codes = shortlist.to_json()["warning_codes"]
    assert ("intraoral-not-calibrated" in codes, "region-guessed" in codes) == (True, not region)


def test_a_periapical_is_refused_unless_it_is_said_to_be_one(
    run, gallery_file, periapical_of, saved
):
    refused = run("identify", saved("pa.png", periapical_of(1)))
    assert (refused.exit_code, "add --intraoral" in refused.stderr) == (1, True)


def test_a_dicom_file_says_itself_that_it_is_intraoral(run, gallery_file, periapical_of, tmp_path):
    dataset = as_secondary_capture(Radiograph(periapical_of(1)))
    dataset.Modality, dataset.PrimaryAnatomicStructureSequence = "IO", [coded("866005003")]
    pydicom.dcmwrite(tmp_path / "pa.dcm", dataset, enforce_file_format=True)
    result = json.loads(run("identify", tmp_path / "pa.dcm", "--json").stdout)
    assert (result["candidates"][0]["person"], result["threshold"]) == ("P1", None)
    assert "region-guessed" not in result["warning_codes"]


def test_a_panoramic_among_intraoral_films_stays_one(identifier, later):
    shortlist = identifier.identify(later(1), intraoral=True, region="36")
    assert (shortlist.extent, shortlist.candidates[0].convincing) == ("whole", True)


def test_what_is_no_dental_film_is_refused(identifier, data):
    noise = Radiograph(np.random.default_rng(0).random((300, 400), np.float32))
    cephalograms = map(read_radiograph, sorted(data.glob("hamedan/images/*.jpg"))[::3])
    for image in (noise, *cephalograms):
        with pytest.raises(InputError, match="not an intraoral film"):
            identifier.identify(image, intraoral=True)


def test_a_panoramic_finds_a_person_who_has_only_a_mount(
    run, identifier, later, bitewings_of, saved, tmp_path
):
    for person in (4, 5):
        saved(f"am/P{person}.png", mounted(bitewings_of(person), TWO)[0])
    first, again = (run("gallery", "enroll", "--intraoral", tmp_path / "am").stdout for _ in "12")
    assert (first.count("2 intraoral films enrolled"), again.count("unchanged")) == (2, 2)
    best = identifier.identify(later(4)).candidates[0]
    assert (best.record.person, best.convincing, len(best.film_pairs)) == ("P4", False, 2)
    assert {each.fdi // 10 for each in best.findings} == {1, 2, 3, 4}
    assert identifier.identify(later(1)).candidates[0].convincing
    assert identifier.reindex() == 0


def test_films_of_one_person_count_together(run, gallery_file, bitewings_of, saved, tmp_path):
    films = [saved(f"pm/{n}.png", each) for n, each in enumerate(bitewings_of(0))]
    (tmp_path / "pm/bad.png").write_text("cut off")
    alone = [json.loads(run("identify", "--intraoral", f, "--json").stdout) for f in films]
    both = json.loads(
        run("identify", "--together", tmp_path / "pm", "--json", "--out", tmp_path).stdout
    )
    best = both["candidates"][0]
    assert best["person"] == "P0"
    assert best["score"] > max(each["candidates"][0]["score"] for each in alone)
    assert "bad.png is left out" in both["warnings"][0]


def test_intraoral_films_match_each_other_up_to_the_boards_report(
    run, bitewings_of, periapical_of, saved, tmp_path
):
    for person in (0, 1, 4):
        saved(f"am/P{person}.png", bitewings_of(person)[0])
    table = tmp_path / "regions.csv"
    table.write_text("Image,Region\n" + "".join(f"P{n}.png,right bitewing\n" for n in (0, 1, 4)))
    enrolled = run("gallery", "enroll", "--regions", table, tmp_path / "am")
    assert (enrolled.exit_code, "is a guess" in enrolled.stdout) == (0, False)
    remains = "--phase", "post-mortem", "--region", "46", saved("B.png", periapical_of(1))
    run("gallery", "enroll", *remains)
    result = json.loads(run("reconcile", "--out", tmp_path / "board", "--json").stdout)
    first = result["pairings"][0]
    assert (first["person"], first["threshold"], result["unmatched_remains"]) == ("P1", None, ["B"])
    pair = "--person", "P1", "--remains", "B"
    assert "--reason" in run("gallery", "conclude", "identified", *pair, "--examiner", "E").stderr
    run("gallery", "report", *pair, "--out", tmp_path / "pdf")
    words = pdf_text(next((tmp_path / "pdf").glob("*.pdf")).read_bytes())
    assert ("only ranked" in words, "The same teeth in both films" in words) == (True, True)
    identifier = Identifier(gallery := Gallery(tmp_path / "case.gallery"))
    evidence = identifier.compare("P1", "B")
    view = pair_json(
        evidence, find_pictures(evidence, Originals(gallery.database)), identifier.describer
    )
    (shown,) = view["pictures"][Phase.POST_MORTEM]
    x, y = np.dot(shown["from_arch"], [*shown["teeth"][46], 1]) / shown["size"]
    assert (shown["original"], 0.3 < x < 0.7, 0.2 < y < 0.8) == (True, True, True)
    assert run("gallery", "check").exit_code == 0
    assert "present?" not in words


@pytest.mark.parametrize("layout", [TWO, FOUR_IN_A_ROW, FULL_MOUTH], ids=len)
def test_no_mount_passes_for_a_panoramic(numberer, films, layout):
    windows = [films[1].pixels[190:380, left : left + 80] for left in range(100, 420, 80)]
    with pytest.raises(InputError, match=f"a mount of {len(layout)} films"):
        numberer.number(Radiograph(mounted(windows, layout, margin=0)[0]))


def test_a_model_without_intraoral_networks_leaves_those_films_out(
    identifier, later, bitewings_of, tmp_path
):
    identifier.enroll(Radiograph(bitewings_of(4)[0]), person="P4", intraoral=True)
    model = shutil.copytree(shipped_bundle("foid"), tmp_path / "model")
    (model / WEIGHTS).unlink()
    result = Identifier(identifier.gallery, model=model).identify(later(1)).to_json()
    assert (result["convincing"], result["coverage"]["not_searched"][0]["person"]) == (True, "P4")
    assert "no-intraoral-model" in result["warning_codes"]


def test_only_a_teams_calibration_lets_intraoral_films_convince(
    cli, gallery_file, bitewings_of, saved, tmp_path, monkeypatch
):
    rows = ["image,person"]
    for person in (0, 1, 4, 5):
        for number, film in enumerate([*bitewings_of(person), *bitewings_of(person, 1)]):
            saved(f"pairs/{person}-{number}.png", film)
            rows.append(f"{person}-{number}.png,{person}")
    (tmp_path / "people.csv").write_text("\n".join(rows))
    few = *sorted((tmp_path / "pairs").iterdir())[:8], "--people", tmp_path / "people.csv"
    refused = cli("evaluate", "intraoral", *few, "--calibrate", tmp_path / "ours")
    assert ("there are 2" in refused.stderr, (tmp_path / "ours").exists()) == (True, False)

    monkeypatch.setattr(calibrating, "_FEWEST_PEOPLE", 4)
    monkeypatch.setattr("foveadent.foid.matching.calibration._FEWEST_IN_TAIL", 8)
    every = tmp_path / "pairs", "--people", tmp_path / "people.csv", "--json"
    scores = json.loads(
        cli("evaluate", "intraoral", *every, "--calibrate", tmp_path / "ours").stdout
    )
    assert scores["conditions"]["real"]["methods"]["re-ranked"]["rank_1"] == 1
    identifier = Identifier(Gallery(gallery_file), model=tmp_path / "ours")
    own, stranger = (
        identifier.identify(list(map(Radiograph, bitewings_of(person)))) for person in (1, 5)
    )
    assert (own.convincing, own.candidates[0].record.person, stranger.convincing) == (
        True,
        "P1",
        False,
    )
