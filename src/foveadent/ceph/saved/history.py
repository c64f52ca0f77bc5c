"""What has been saved about a case, so that a user's calibration and details stay with it."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from foveadent.ceph.corrections import is_calibrated, rescale, unmoved
from foveadent.ceph.saved.result import read_result, visit_json
from foveadent.ceph.visit import Visit
from foveadent.errors import InputError, Message

SUFFIX = "-analysis"  # In the name of every result of saved points
LEAST_SHARED_POINTS = 3


class Saved(NamedTuple):
    path: Path
    visit: Visit


def results_in(folder: Path, pattern: str = "*.json") -> list[Saved]:
    """A short name comes first, as it is the original of those made from it."""
    found = []
    for path in sorted(folder.glob(pattern), key=lambda path: (len(path.name), path.name)):
        with suppress(InputError):
            if not path.name.endswith(".mrk.json") and (visit := read_result(path)):
                found.append(Saved(path, visit))
    return found


class History:
    """The results of saved points in some folders. They are read once, when first needed."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = list(dict.fromkeys(folder.resolve() for folder in folders))

    def of(self, visit: Visit) -> list[Saved]:
        """Those of the same image or, without one, of the same file with the same points in it."""
        found = self._by_case.get(_case(visit), [])
        if visit.image_sha256:
            return found
        points = {name: (at.x, at.y) for name, at in visit.tracing.landmarks.items()}
        return [
            each
            for each in found
            if len(unmoved(each.visit.tracing, points)) >= LEAST_SHARED_POINTS
        ]

    def carried(self, visit: Visit) -> Visit:
        """With the latest scale and details that a user gave the case."""
        versions = [visit, *(each.visit for each in self.of(visit))]
        for version in sorted(versions, key=lambda version: version.revision):
            visit = visit.with_details(version.details)
            if is_calibrated(given := version.tracing) and given.scale:
                tracing = rescale(visit.tracing, given.scale)
                own = [w for w in given.warnings if Message.of(w).code == "spacing-overridden"]
                visit = replace(visit, tracing=replace(tracing, warnings=(*tracing.warnings, *own)))
        return visit

    def numbered(self, visit: Visit, earlier: Saved | None) -> Visit:
        """With its revision, which is an earlier version's if nothing has changed since, and with
        the results that it outdates: `earlier`, and those from the same file of points.
        """
        versions = [*([earlier] if earlier else []), *self.of(visit)]
        if not versions:
            return visit
        latest = max(reversed(versions), key=lambda each: each.visit.revision).visit
        same = [each.visit.revision for each in versions if _state(each.visit) == _state(visit)]
        is_known = same and _state(latest)[1:] == _state(visit)[1:]
        revision = max(same) if is_known else latest.revision + 1
        outdated = [
            each.path
            for each in versions
            if each is earlier or _points_file(each.visit) == _points_file(visit)
            if _state(each.visit) != _state(visit)
        ]
        return replace(visit, revision=revision, outdates=tuple(dict.fromkeys(outdated)))

    @cached_property
    def _by_case(self) -> dict[tuple[str, ...], list[Saved]]:
        cases = defaultdict(list)
        for folder in self._folders:
            for each in results_in(folder, f"*{SUFFIX}*.json"):
                cases[_case(each.visit)].append(each)
        return cases


def _case(visit: Visit) -> tuple[str, ...]:
    if visit.image_sha256:
        return (visit.image_sha256,)
    return _points_file(visit), Path(visit.tracing.source).name


def _points_file(visit: Visit) -> str:
    return Path(visit.points_source).name


def _state(visit: Visit) -> list[Any]:
    """What a user can change, as it is saved."""
    saved = visit_json(visit)
    points = {point["name"]: (point["x"], point["y"]) for point in saved["landmarks"]}
    return [points, saved["spacing_mm"], saved["details"]]
