"""Runs the commands of the manual's tutorials as they stand, on free ports."""

import re
import shlex
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, chdir
from pathlib import Path

import pytest

from tests.services import free_port, running, wait_for

TUTORIALS = Path(__file__).parents[2] / "docs/tutorials"


@pytest.fixture(scope="module")
def demo(cli, tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("demo")):
        assert cli("demo").exit_code == 0
    return folder


@pytest.fixture
def follow(cli, demo, tmp_path):
    """Gives the output of a tutorial's last command."""

    def follow(name):
        text = (TUTORIALS / f"{name}.md").read_text()
        script = "".join(re.findall(r"```sh\n(.*?)```", text, re.S)).replace("\\\n", "")
        script = script.replace("4242", str(free_port())).replace("11112", str(free_port()))
        first, *lines = script.splitlines()
        assert first == "foveadent demo"
        for line in lines:
            words = shlex.split(line, comments=True)
            program, *words = (str(e) for word in words for e in expanded(word))
            if program != "foveadent":
                output = python(words, stack, lasting="keeps running" in line)
            elif "keeps running" in line:
                stack.enter_context(running(tmp_path / "log.txt", *words))
            else:
                run = cli(*words)
                assert run.exit_code == 0, f"{line}\n{run.stderr}"
                output = run.stdout
        for named in re.findall(r"`(results/[^`]+)`", text):
            assert Path(named).is_file()
        return output

    with chdir(shutil.copytree(demo, tmp_path / "work")), ExitStack() as stack:
        yield follow


def expanded(word):
    return sorted(Path().glob(word)) if "[" in word else [word]


def python(words, stack, *, lasting):
    """The archive, or the sender, which is done once the archive has the results."""
    process = stack.enter_context(subprocess.Popen([sys.executable, *words]))
    stack.callback(process.terminate)
    if lasting:
        return wait_for(lambda: listens(int(words[3])))
    assert process.wait(60) == 0
    return wait_for(lambda: len(list(Path("archive").glob("*"))) == 4)


def listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def test_the_orthodontists(follow):
    assert "Advance" in follow("orthodontist")


def test_the_odontologists(follow):
    follow("odontologist")
    page = Path("results/SYNTHETIC-post-mortem.candidates.html").read_text()
    assert re.search(r"SYNTHETIC-(\d)", page)[1] == "3"
    assert len(list(Path("results").glob("*.pdf"))) == 1


def test_the_administrators(follow):
    assert "DEMO" in follow("administrator")


def test_the_researchers(follow):
    assert "F1" in follow("researcher")
