"""Radiographs in a folder, to any depth."""

import os
from pathlib import Path

from foveadent.errors import NotFoundError
from foveadent.radiograph import find_images


class Folder:
    """A key is a path below `root`. Links that lead out of it, and `leave_out`, are passed over."""

    def __init__(self, root: Path, *, leave_out: Path | None = None) -> None:
        self.root, self._leave_out = root.resolve(), leave_out and leave_out.resolve()

    def keys(self) -> list[str]:
        found = find_images([self.root]) if self.root.is_dir() else []
        return [path.relative_to(self.root).as_posix() for path in found if self._is_own(path)]

    def fetch(self, key: str) -> Path:
        if not self._is_own(self.root / key):
            raise NotFoundError("That image has been removed from the studies.")
        return self.root / key

    def _is_own(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        if self._leave_out and real.is_relative_to(self._leave_out):
            return False
        return real.is_relative_to(self.root) and real.is_file()
