"""Pairs an image with a file of its name in another folder."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from foveadent.errors import InputError
from foveadent.files.names import fold, walk
from foveadent.labels.matching import tails, with_own_labels
from foveadent.radiograph.formats import without_extension

_KIND = re.compile(r"([._-](teeth|labels?|mask|seg|mrk))+$")
_MOST_TRIED = 16


class Sidecars:
    """Finds in a folder the file that goes with an image: for a.dcm, a.png or a.teeth.json."""

    preferred = ""  # Among several files, those whose names end so

    def __init__(self, folder: Path | str) -> None:
        self._by_tail = defaultdict(list)
        for path in walk(Path(folder)):
            stem = without_extension(fold(path.name))
            for tail in tails(path.absolute().parts[1:-1]):
                for key in {stem, _KIND.sub("", stem)}:
                    self._by_tail[key, *tail].append(path)

    def covered(self, images: Sequence[Path]) -> list[Path]:
        """Those of `images` that have a file. Refuses two that would share one."""
        return with_own_labels(images, self.find)

    def find(self, image: Path) -> Path | None:
        """The one with the most parent folders in common with the image."""
        stem, itself = without_extension(fold(image.name)), image.resolve()
        for tail in reversed(tails(image.absolute().parts[1:-1])):
            others = (p for p in self._by_tail.get((stem, *tail), ()) if p.resolve() != itself)
            found = list(islice(others, _MOST_TRIED))
            found = [each for each in found if each.name.endswith(self.preferred)] or found
            if len(found) > 1:
                raise InputError(
                    f"Both {found[0]} and {found[1]} go with {image.name}. Keep one.",
                    code="ambiguous-labels",
                )
            if found:
                return found[0]
        return None
