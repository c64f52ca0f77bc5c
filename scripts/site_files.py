"""A MkDocs hook that keeps the repository's layout, so that the same links work in both."""

import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).resolve().parents[1]
_LINK = re.compile(r'(?:\]\(|src=")(?!https?:)([^)"#\s]+)')


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """The theme's files, the manual, and all that a page links to."""
    kept = [file for file in files if file.src_dir != config.docs_dir]
    waiting, found = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")], set()
    while waiting:
        if (path := waiting.pop().resolve()) not in found and path.is_file():
            found.add(path)
            links = _LINK.findall(path.read_text("utf-8")) if path.suffix == ".md" else []
            waiting += [path.parent / link for link in links]
    names = sorted(path.relative_to(ROOT).as_posix() for path in found)
    return Files([*kept, *(File(name, str(ROOT), config.site_dir, False) for name in names)])
