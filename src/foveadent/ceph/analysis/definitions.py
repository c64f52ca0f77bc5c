"""Which measurements there are, and which analyses hold them."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from foveadent.ceph.analysis.formula import FormulaError, parse_formula
from foveadent.ceph.analysis.measurement import Definition
from foveadent.ceph.analysis.sheets import SHIPPED, SheetRow, read_rows
from foveadent.errors import InputError

MAX_MEASUREMENTS = 300

_COLUMNS = {
    "analysis": (),
    "measurement": ("measure", "name"),
    "unit": ("units",),
    "formula": ("definition",),
    "note": ("notes",),
}
_UNITS = {"deg": "deg", "degree": "deg", "degrees": "deg", "°": "deg", "%": "%", "percent": "%"}
_UNITS |= {"mm": "mm", "ratio": "ratio"}


@dataclass
class Catalogue:
    definitions: dict[str, Definition] = field(default_factory=dict)
    sections: dict[str, list[str]] = field(default_factory=dict)
    asked_for: set[str] = field(default_factory=set)  # The measurements in a user's own files

    def standard_name(self, name: str) -> str:
        return _look_up(name, self.definitions, "measurement")

    def sections_named(self, titles: Sequence[str]) -> dict[str, list[str]]:
        """All of them where none is named."""
        chosen = [_look_up(title, self.sections, "analysis") for title in titles]
        return {title: self.sections[title] for title in chosen or self.sections}


def read_definitions(paths: Sequence[Path]) -> Catalogue:
    """The shipped file, then `paths`, each adding to and replacing what came before."""
    catalogue = Catalogue()
    for is_users, path in enumerate((SHIPPED / "definitions.csv", *paths)):
        defined_here: dict[str, Definition] = {}
        for row in read_rows(path, _COLUMNS, required=("analysis", "measurement")):
            with row.blamed():
                name = _add(catalogue, row, defined_here)
            if is_users:
                catalogue.asked_for.add(name)
    return catalogue


def _add(catalogue: Catalogue, row: SheetRow, defined_here: dict[str, Definition]) -> str:
    title, name = row.text("analysis"), row.text("measurement")
    if row.text("formula"):
        name = _same_as(name, catalogue.definitions) or name
        if name in defined_here:
            raise FormulaError(f"{name} has a formula already. Leave this one empty, or rename it.")
        catalogue.definitions[name] = defined_here[name] = _define(name, row)
    else:
        name = catalogue.standard_name(name)
    section = catalogue.sections.setdefault(_same_as(title, catalogue.sections) or title, [])
    if name not in section:
        section.append(name)
    if sum(map(len, catalogue.sections.values())) > MAX_MEASUREMENTS:
        cause = f"The analyses hold over {MAX_MEASUREMENTS} measurements. Remove some."
        raise InputError(cause, code="too-many-measurements")
    return name


def _define(name: str, row: SheetRow) -> Definition:
    formula = parse_formula(row.text("formula"))
    unit = _UNITS.get(row.text("unit").casefold())
    if unit is None or (unit == "mm") != (formula.kind == "length"):
        fitting = "mm" if formula.kind == "length" else "deg, % or ratio"
        raise FormulaError(f"{row.text('unit')!r} is not the unit of {name}. Write {fitting}.")
    return Definition(name, unit, formula, row.text("note"))


def _look_up(name: str, known: Iterable[str], what: str) -> str:
    if found := _same_as(name, known):
        return found
    near = difflib.get_close_matches(name[:80], list(known), n=1)
    hint = f"Did you mean {near[0]}?" if near else f"Choose from {', '.join(known)}."
    raise InputError(f"There is no {what} named {name[:80]!r}. {hint}", code=f"unknown-{what}")


def _same_as(name: str, known: Iterable[str]) -> str | None:
    key = _key(name)
    return next((other for other in known if _key(other) == key), None)


@lru_cache(maxsize=1024)
def _key(name: str) -> str:
    """Without letter case, Latin accents, spaces, dashes and a closing full stop."""
    plain = unicodedata.normalize("NFKD", name.casefold()).removesuffix(".")
    return re.sub(r"[\s_\u0300-\u036f\u2010-\u2015-]", "", plain)
