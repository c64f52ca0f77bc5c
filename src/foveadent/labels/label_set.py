"""The labels of many images."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from foveadent.errors import InputError
from foveadent.labels.files import parse_file
from foveadent.labels.folder import folder_entries, label_files
from foveadent.labels.marks import Marks, Points
from foveadent.labels.matching import Entry, Matcher, with_own_labels
from foveadent.labels.report_points import report_entries
from foveadent.radiograph import ViewerGeometry
from foveadent.radiograph.discover import walk
from foveadent.radiograph.formats import without_extension


class LabelSet:
    """Made by `read_labels`. `names` is every landmark that some image has, in the scheme's order.

    An image is found by its relative path, name or stem. Where two entries fit it equally well,
    or its own label file is broken, `InputError` is raised.
    """

    def __init__(self, entries: Sequence[Entry], names: Sequence[str]) -> None:
        self.names = tuple(names)
        self._matcher = Matcher(entries)

    def covers(self, image: Path) -> bool:
        return any(self._marks(image).positions.values())

    def covered(self, images: Sequence[Path]) -> list[Path]:
        """Those of `images` that have labels. Refuses two that would share the same ones."""
        return with_own_labels(filter(self.covers, images), self._matcher.find)

    def points(self, image: Path, geometry: ViewerGeometry) -> Points:
        """In stored pixels. Points that are not placed are absent."""
        points = self._marks(image).in_pixels(geometry)
        if not points:
            raise InputError(f"There are no labels for {Path(image).name}. Check its name.")
        return {name: points[name] for name in self.names if name in points}

    def _marks(self, image: Path) -> Marks:
        entry = self._matcher.find(image)
        marks = entry.marks if entry else Marks()
        if isinstance(marks, InputError):
            raise marks
        return marks


def read_labels(path: Path, *, names: Sequence[str] = ()) -> LabelSet:
    """Reads a table of many images, or a folder with a file for each.

    `names` gives the spelling and order of those landmarks that it lists, and names the lines of
    challenge `.txt` files that have just as many.
    """
    path = Path(path)
    entries = _without_short_files(_folder(path) if path.is_dir() else _file(path))
    scheme, placed, spelled = list(names), set(), []
    for entry in entries:
        if isinstance(entry.marks, Marks):
            marks = entry.marks.spelled_as(names if entry.marks.numbered else scheme)
            scheme += [name for name in marks.positions if name not in scheme]
            placed |= {name for name, position in marks.positions.items() if position}
            entry = replace(entry, marks=marks)
        spelled.append(entry)
    if not placed:
        faults = (entry.marks for entry in entries if isinstance(entry.marks, InputError))
        raise next(faults, None) or InputError(
            f"{path} holds no points. Give a table, or a folder of .mrk.json, .fcsv or .txt files."
        )
    return LabelSet(spelled, [name for name in scheme if name in placed])


def _folder(folder: Path) -> list[Entry]:
    files = label_files(folder)
    is_one_table = len(files) == 1 and files[0].suffix.lower() in (".csv", ".tsv")
    return (
        _file(files[0]) if is_one_table else folder_entries(folder) + report_entries(walk(folder))
    )


def _file(path: Path) -> list[Entry]:
    return report_entries([path]) or [
        Entry(image or without_extension(path.name), repr(image or path.name), marks)
        for image, marks in parse_file(path).items()
    ]


def _without_short_files(entries: list[Entry]) -> list[Entry]:
    """Where only the order names the points, a lost line would rename all that follow."""
    counts = {
        entry: len(entry.marks.positions)
        for entry in entries
        if isinstance(entry.marks, Marks) and entry.marks.numbered
    }
    usual = max(Counter(counts.values()).items(), key=lambda c: c[::-1], default=(0, 0))[0]
    fault = "{} has {} points, and the other files {}. Write 0,0 for a missing point."
    return [
        entry
        if counts.get(entry, usual) == usual
        else replace(entry, marks=InputError(fault.format(entry.title, counts[entry], usual)))
        for entry in entries
    ]
