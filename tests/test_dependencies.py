"""pyproject.toml declares what the source imports, and nothing that it does not need."""

import ast
import re
import sys
import tomllib
from importlib.metadata import PackageNotFoundError, distribution, packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from foveadent import extras
from foveadent.errors import InputError

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
LOADED_BY_OTHERS = {
    "fire",
    "itk-core",
    "pyjpegls",
    "pylibjpeg",
    "pylibjpeg-openjpeg",
}
COMPATIBLE = re.compile(r"Apache|BSD|\bMIT\b|MPL|Mozilla|PSF|Python Software|\bISC|HPND|Unlicense")
# PyTorch's CUDA build brings NVIDIA's own libraries, and chardetng-py's metadata states nothing.
EXCEPTED = re.compile(r"nvidia-|cuda-toolkit|chardetng")


def names(requirements):
    return {re.match(r"[\w.-]+", each)[0].lower().replace("_", "-") for each in requirements}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.split(".")[0]


@pytest.fixture(scope="module")
def imports():
    """Each source file, with each library that it imports, as the distributions that give it."""
    installed = packages_distributions()
    return [
        (path.relative_to(ROOT / "src/foveadent"), names(installed.get(module, [module])))
        for path in (ROOT / "src/foveadent").rglob("*.py")
        for module in set(imported_by(path)) - sys.stdlib_module_names - {"foveadent"}
    ]


def test_every_imported_library_is_declared(imports):
    core = names(PROJECT["dependencies"] + EXTRAS["syn"] + EXTRAS["train"])
    server = core | names(EXTRAS["server"] + EXTRAS["server-base"])
    undeclared = [
        (str(path), library)
        for path, library in imports
        if library.isdisjoint(server if path.parts[0] == "server" else core)
    ]
    assert undeclared == []


def test_every_core_dependency_is_used(imports):
    used = set().union(*(library for _, library in imports))
    assert names(PROJECT["dependencies"]) - used == LOADED_BY_OTHERS


def installed_for(requirement, seen):
    """Its distribution, and those of all that it requires here."""
    if (key := (requirement.name.lower(), *sorted(requirement.extras))) in seen:
        return
    seen.add(key)
    try:
        found = distribution(requirement.name)
    except PackageNotFoundError:
        return
    yield found
    for each in map(Requirement, found.requires or []):
        wanted = [{"extra": extra} for extra in ("", *requirement.extras)]
        if not each.marker or any(map(each.marker.evaluate, wanted)):
            yield from installed_for(each, seen)


def licence_of(found):
    about = found.metadata
    classifiers = [each for each in about.get_all("Classifier", []) if each.startswith("License")]
    return about.get("License-Expression") or " ".join(classifiers) or about.get("License", "")[:80]


def test_every_installed_dependency_has_a_compatible_licence():
    declared, seen = PROJECT["dependencies"] + EXTRAS["server-base"] + EXTRAS["syn"], set()
    licences = {
        found.name: licence_of(found)
        for each in map(Requirement, declared + EXTRAS["train"])
        if each.name != "foveadent"
        for found in installed_for(each, seen)
    }
    assert {"torch", "sympy", "starlette"} <= licences.keys()
    assert {
        name: licence
        for name, licence in licences.items()
        if "GPL" in licence or not (COMPATIBLE.search(licence) or EXCEPTED.match(name))
    } == {}


def test_the_notices_name_every_direct_dependency():
    notices = set(re.findall(r"[\w-]+", (ROOT / "docs/notices.md").read_text().lower()))
    assert names(PROJECT["dependencies"] + EXTRAS["train"] + EXTRAS["syn"]) - notices == set()


@pytest.mark.parametrize("extra", ["train", "syn", "server"])
def test_a_missing_extra_gives_its_install_command(monkeypatch, extra):
    assert extra in EXTRAS
    monkeypatch.setattr(extras, "find_spec", lambda module: None)
    with pytest.raises(InputError, match=rf"pip install 'foveadent\[{extra}\]'"):
        extras.require(extra)


def test_training_without_its_extra_stops_before_it_starts(cli, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "onnx", None)
    run = cli("train", "teeth", tmp_path, "--labels", tmp_path, "--out", tmp_path / "model")
    assert ("without onnx." in run.stderr, (tmp_path / "model").exists()) == (True, False)
