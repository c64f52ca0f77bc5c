import subprocess
import sys

import pytest

from foveadent.cli import main
from foveadent.gallery import Gallery


@pytest.mark.parametrize("words", ["", "train", "evaluate", "gallery"])
def test_help_loads_no_heavy_library(words):
    command = [sys.executable, "-X", "importtime", "-m", "foveadent.cli", *words.split(), "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & {"torch", "numpy", "monai"}


def test_help_says_what_the_software_is_not(cli):
    assert "not a medical device" in cli("--help").stdout


def test_the_demo_needs_no_data_and_can_be_repeated(cli, tmp_path):
    first, second = (cli("demo", "--out", tmp_path) for _ in range(2))
    assert (first.exit_code, first.stdout) == (0, second.stdout)
    for name in (
        "population_mean.png",
        "population_mean.pdf",
        "population_mean-advance.plan.pdf",
        "identification/identification.html",
    ):
        assert str(tmp_path / name) in first.stdout
        assert (tmp_path / name).stat().st_size > 10_000
    page = (tmp_path / "identification/identification.html").read_text()
    assert "Convincing candidate: <bdi>SYNTHETIC-3" in page
    assert len(Gallery(tmp_path / "identification/synthetic.gallery").people()) == 11
    page = (tmp_path / "identification/reconciliation.html").read_text()
    assert "5 of 9 missing people could be searched by film, and 2 more by chart" in page


def test_each_command_bears_the_name_that_the_reference_shows():
    names = main.list_commands(None)
    assert [main.get_command(None, name).name for name in names] == names
