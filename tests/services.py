"""Starts the real commands, on loopback, and stops them by their process."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import pytest

from foveadent.radiograph import read_radiograph
from tests.radiograph.builders import write_dicom


def require(*programs):
    if missing := [program for program in programs if not shutil.which(program)]:
        pytest.skip(f"needs {', '.join(missing)}: see CONTRIBUTING.md")


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running(log, *arguments, env=os.environ, **options):
    """`foveadent ARGUMENTS`, once it has logged its port. The process has `port` and `log`.

    A server keeps its token below the log's folder, where `run_inside` has Slicer look for it.
    """
    options["env"] = {**env, "XDG_DATA_HOME": str(log.parent)}
    command = [sys.executable, "-m", "foveadent.cli", *map(str, arguments)]
    with log.open("w") as file:
        process = subprocess.Popen(command, stdout=file, stderr=file, **options)

    def port():
        assert process.poll() is None, log.read_text()
        return re.search(r" on \S*127\.0\.0\.1:(\d+)\n", log.read_text())

    try:
        process.port, process.log = int(wait_for(port)[1]), log
        yield process
    finally:
        process.terminate()
        process.wait(60)


def as_dicom(image, path, *, negative=False, **tags):
    """A public radiograph as a clinic's machine would store it."""
    pixels = np.rint(read_radiograph(image).pixels * 255).astype(np.uint8)
    if negative:
        pixels, tags["PhotometricInterpretation"] = 255 - pixels, "MONOCHROME1"
    return write_dicom(path, pixels, **tags)


def certificate(folder):
    """A self-signed certificate for 127.0.0.1, and its key."""
    require("openssl")
    files = folder / "certificate.pem", folder / "key.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -days 2"
    names = "-addext", "subjectAltName=IP:127.0.0.1", "-out", files[0], "-keyout", files[1]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    return files


def contents_of(folder):
    """The bytes of every file but the locks, by its path below `folder`."""
    files = (file for file in folder.rglob("*") if file.is_file() and not file.match("*.lock"))
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}
