"""Runs `foveadent` or the tests from this checkout, after installing what they need into .venv."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "slicer_extension" / "Foveadent"))

from FoveadentLib.server.environment import SERVER, Environment, SetupError  # noqa: E402

# Slicer's libraries have their own VTK, ITK and numpy.
SLICER_LIBRARIES = "slicer-core==5.13.*", "PySide6-Essentials", "pytest"


def parts_for(arguments: list[str]) -> tuple[str, ...]:
    """The extras that a command needs."""
    line = " ".join(["", *arguments])
    needs_syn = re.search(r" --(jaw[= ](syn|multi-atlas)|recipe[= ]scratch)", line)
    extras = {"serve": SERVER, "train": ("train",), "evaluate": ("train",)}
    return (*extras.get("".join(arguments[:1]), ("core",)), *(["syn"] if needs_syn else []))


def report(line: str) -> None:
    if not line.startswith(("> ", " + ")):  # Each command, and each package
        print(line, file=sys.stderr)


def main(job: str, *arguments: str) -> None:
    environment = Environment(ROOT / ".venv", ROOT, report=report)
    parts = ("dev", "syn", *SERVER) if job == "test" else parts_for(list(arguments))
    try:
        if environment.missing(parts):
            report(f"Installing foveadent into {environment.folder}. This takes some minutes.")
            environment.install(parts)
        if job == "test":
            environment.install_beside("slicer", SLICER_LIBRARIES)
    except SetupError as error:
        sys.exit(str(error).splitlines()[0])  # The rest was shown as it came.
    if job == "test":
        os.chdir(ROOT)
        run(str(environment.program("python")), "-m", "pytest", *arguments)
    run(str(environment.program("foveadent")), *arguments)


def run(*command: str) -> None:
    if sys.platform == "win32":  # There, `exec` would return to the prompt at once.
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C reaches the child too.
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


if __name__ == "__main__":
    main(*sys.argv[1:])
