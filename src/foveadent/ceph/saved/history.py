"""The saved revisions of cases: which belong to one case, and which of them is current."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from foveadent.ceph.corrections import unmoved
from foveadent.ceph.saved.result import read_result, visit_json
from foveadent.ceph.visit import Visit
from foveadent.errors import InputError, listed, warn
from foveadent.radiograph.formats import without_extension

SUFFIX = "-analysis"  # In the name of every result of saved points
LEAST_SHARED_POINTS = 3  # No two heads have so many in the same place.


class Revision(NamedTuple):
    """A saved result. The model's proposal is revision 0, and each change by a user adds one."""

    path: Path
    visit: Visit

    def has_points_of(self, visit: Visit) -> bool:
        own, points = self.visit.tracing, visit.tracing.points
        return unmoved(own, points) == points.keys() == own.landmarks.keys()

    def came_from(self, points_file: str) -> bool:
        """Beside the result counts too, since its folder may have moved."""
        own = Path(self.visit.points_source)
        places = own.resolve(), self.path.parent / own.name
        return bool(own.name) and Path(points_file).resolve() in places

    def is_superseded_by(self, later: Visit) -> bool:
        """Only work that builds on it does, so two people's tracings of one image both stand."""
        if later.revision <= self.visit.revision:
            return False
        tracing, file = self.visit.tracing, later.points_source
        by_hand = {name for name, point in tracing.landmarks.items() if point.radius_px is None}
        kept = by_hand & unmoved(tracing, later.tracing.points)
        is_edit = self.came_from(file) or result_beside(Path(file)) == self.path
        return is_edit or len(kept) >= min(len(by_hand), LEAST_SHARED_POINTS)


class History:
    """The results in some folders. They are read once, when first needed."""

    def __init__(self, folders: Sequence[Path] = ()) -> None:
        self._folders = list(dict.fromkeys(folder.resolve() for folder in folders))

    @cached_property
    def revisions(self) -> list[Revision]:
        """A short name comes first, as it is the original of those made from it."""
        found = []
        paths = (path for folder in self._folders for path in folder.glob("*.json"))
        for path in sorted(paths, key=lambda path: (len(path.name), path.name)):
            with suppress(InputError):
                if not path.name.endswith(".mrk.json") and (visit := read_result(path)):
                    found.append(Revision(path, visit))
        return found

    def with_source(self, source: str) -> list[Revision]:
        """Those whose image has this name, which proves nothing yet."""
        return self._index.get(source, [])

    def of(self, visit: Visit) -> list[Revision]:
        """The revisions of its case, the latest last: by the image's hash, or without one by
        points that have not moved.
        """
        found = _of_case(visit, self._index)
        # A repeated run of the model has all that was given before it.
        return sorted(found, key=lambda e: (e.visit.revision, not e.visit.points_source))

    def is_current(self, revision: Revision) -> bool:
        changes = _of_case(revision.visit, self._changes)
        return not any(revision.is_superseded_by(each.visit) for each in changes)

    def standing_for(self, visit: Visit) -> list[Revision]:
        """The current revision with its points, or else those that have superseded them.

        There is none for new work, and for a file in which a person has undone their change.
        """
        saved = self.of(visit)
        line = [each for each in saved if each.has_points_of(visit)]
        for later in saved:
            if any(each.is_superseded_by(later.visit) for each in line):
                line.append(later)
        current = {each.path: each for each in line if self.is_current(each)}.values()
        if same := [each for each in current if each.has_points_of(visit)]:
            return same[-1:]
        is_undone = any(each.came_from(visit.points_source) for each in current)
        return [] if is_undone else list(current)

    def current(self, visit: Visit) -> Visit:
        """With the points of the revision that has superseded its own, if one has."""
        standing, file = self.standing_for(visit), Path(visit.points_source).name
        if not standing or standing[0].has_points_of(visit):
            return visit
        names = listed(each.path.name for each in standing)
        if len(standing) > 1:
            cause = f"{file} has been corrected in several ways: {names}."
            raise InputError(cause, code="ambiguous-revision", remedy="Name one of them.")
        warn("later-revision", f"{file} is superseded, so the points of {names} are used.")
        later = standing[0].visit
        tracing = replace(later.tracing, source=visit.tracing.source)
        return replace(visit, tracing=tracing, points_source=later.points_source)

    def numbered(self, visit: Visit) -> Visit:
        """With its revision, which is a current one's if nothing has changed since."""
        if not (saved := self.of(visit)):
            return visit
        same = [e.visit.revision for e in saved if self.is_current(e) and _is_same(e.visit, visit)]
        visit = replace(visit, revision=max(same, default=saved[-1].visit.revision + 1))
        return replace(
            visit,
            outdates=tuple(each.path for each in saved if each.is_superseded_by(visit)),
            replaces=tuple(each.path for each in saved if each.came_from(visit.points_source)),
        )

    @cached_property
    def _index(self) -> dict[str, list[Revision]]:
        return _indexed(self.revisions)

    @cached_property
    def _changes(self) -> dict[str, list[Revision]]:
        """Only these can supersede. The others may be thousands that are all called ceph."""
        return _indexed([each for each in self.revisions if each.visit.revision])


def _indexed(revisions: Sequence[Revision]) -> dict[str, list[Revision]]:
    """By the image's name, and by its hash or, for want of one, its stem."""
    index = defaultdict(list)
    for each in revisions:
        source = each.visit.tracing.source
        for key in {source, each.visit.image_sha256 or _stem(source)} - {""}:
            index[key].append(each)
    return index


def _of_case(visit: Visit, index: dict[str, list[Revision]]) -> list[Revision]:
    sha256, names = visit.image_sha256, map(_stem, (visit.tracing.source, visit.points_source))
    found = {each.path: each for each in index.get(sha256, [])}
    for each in (each for name in names for each in index.get(name, [])):
        if not each.visit.image_sha256 and _is_one_case(each, visit):
            found[each.path] = each
    return list(found.values())


def result_beside(points_file: Path) -> Path:
    """Where the result is that these markups were written with, if they were."""
    return points_file.parent.resolve() / f"{_stem(points_file)}.json"


def _stem(file: Path | str) -> str:
    return without_extension(Path(file).name)


def _is_one_case(saved: Revision, visit: Visit) -> bool:
    """They share points, or the visit was made from the result's markups and has its source."""
    if len(unmoved(saved.visit.tracing, visit.tracing.points)) >= LEAST_SHARED_POINTS:
        return True
    is_edit = result_beside(Path(visit.points_source)) == saved.path
    return is_edit and saved.visit.tracing.source == visit.tracing.source


def _is_same(one: Visit, other: Visit) -> bool:
    """In all that a user can change, as it is saved."""

    def state(saved: dict[str, Any]) -> list[Any]:
        points = {point["name"]: (point["x"], point["y"]) for point in saved["landmarks"]}
        return [points, saved["spacing_mm"], saved["details"]]

    return state(visit_json(one)) == state(visit_json(other))
