"""What a release's command line and manual offered is still there, or has its upgrade step."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.released.history import checked_out

ROOT = Path(__file__).parents[2]
CHANGELOG = (ROOT / "CHANGELOG.md").read_text()
DESCRIBE = """
import json, click, foveadent.cli
def described(command, words):
    if isinstance(command, click.Group):
        for name in command.list_commands(context := click.Context(command)):
            yield from described(command.get_command(context, name), [*words, name])
    for each in command.params:
        names = each.opts + each.secondary_opts if isinstance(each, click.Option) else ["INPUT"]
        choices = [getattr(one, "value", one) for one in getattr(each.type, "choices", [])]
        for name in names:
            yield " ".join([*words, name]), {"required": each.required, "choices": choices}
print(json.dumps(dict(described(foveadent.cli.main, []))))
"""


def options_of(source):
    environment = os.environ | {"PYTHONPATH": str(source)}
    return json.loads(subprocess.check_output([sys.executable, "-c", DESCRIBE], env=environment))


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    """The latest release's and today's, by their command and name."""
    released = checked_out("0.3.0", "src", tmp_path_factory.mktemp("release"))
    return options_of(released), options_of(ROOT / "src")


def test_every_option_is_still_there_with_its_choices(options):
    released, today = options
    assert released != today
    assert released.keys() - today.keys() == set()
    lost = {name: {*each["choices"]} - {*today[name]["choices"]} for name, each in released.items()}
    assert {name: gone for name, gone in lost.items() if gone and today[name]["choices"]} == {}


def test_an_option_that_has_become_required_has_its_upgrade_step(options):
    released, today = options
    commands = {name.rpartition(" ")[0] for name in released}
    for name, each in today.items():
        command, _, option = name.rpartition(" ")
        if command in commands and each["required"] > released.get(name, {}).get("required", False):
            assert f"`{command}` needs `{option}`" in CHANGELOG


def test_every_script_of_the_manual_is_still_there_or_has_its_upgrade_step(tmp_path):
    manual = "".join(
        page.read_text() for page in checked_out("0.3.0", "docs", tmp_path).glob("*.md")
    )
    scripts = set(re.findall(r"scripts/[\w.]*\w", manual))
    assert "scripts/images" in scripts
    assert "`scripts/benchmark_NAME.py` is now `scripts/benchmarks/NAME.py`" in CHANGELOG
    gone = {e for e in scripts if not (ROOT / e.replace("benchmark_", "benchmarks/")).exists()}
    assert {each for each in gone if each not in CHANGELOG} == set()
