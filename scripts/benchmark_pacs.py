"""Sends the PACS node many cephalograms, while killing it and taking its archive away.

    .venv/bin/python scripts/benchmark_pacs.py [--count 1000] [--kills 10] IMAGE...

Each image goes out as DICOM in a study of its own. Everything listens on loopback. The time runs
from the node's first start to the last result, and so includes the restarts and the outage.
"""

import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import click
import numpy as np
import psutil
from pydicom import Dataset, uid
from pynetdicom import AE, AllStoragePresentationContexts, evt

from foveadent.export.dicom.source import as_secondary_capture
from foveadent.radiograph import read_radiograph

SENDERS = 4
OUTAGE_SECONDS = 30
LEAD = 60  # Senders stay this far ahead of the results, so that kills also hit their transfers.


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class Archive:
    """Counts how often each object of each study has come."""

    def __init__(self) -> None:
        self.port = free_port()
        self.studies: dict[str, Counter[str]] = defaultdict(Counter)

    def start(self) -> None:
        self._entity = AE("ARCHIVE")
        self._entity.supported_contexts = AllStoragePresentationContexts
        self._entity.maximum_pdu_size = 2**20
        handlers = [(evt.EVT_C_STORE, self._store)]
        self._entity.start_server(("127.0.0.1", self.port), False, evt_handlers=handlers)  # type: ignore[arg-type]

    def stop(self) -> None:
        self._entity.shutdown()

    def complete(self) -> int:
        return sum(len(objects) >= 4 for objects in list(self.studies.values()))

    def _store(self, event: evt.Event) -> int:
        self.studies[event.dataset.StudyInstanceUID][event.dataset.SOPInstanceUID] += 1
        return 0


def cephalogram(image: Path) -> Dataset:
    radiograph = read_radiograph(image, spacing_mm=0.1)
    dataset = as_secondary_capture(radiograph)
    dataset.set_pixel_data(np.rint(radiograph.pixels * 255).astype(np.uint8), "MONOCHROME2", 8)
    dataset.StudyInstanceUID, dataset.SeriesInstanceUID = uid.generate_uid(), uid.generate_uid()
    return dataset


def send_until_acknowledged(dataset: Dataset, port: int) -> None:
    entity = AE("SENDER")
    entity.add_requested_context(dataset.SOPClassUID, uid.ExplicitVRLittleEndian)
    while True:
        association = entity.associate("127.0.0.1", port, ae_title="FOVEADENT")
        with suppress(RuntimeError):  # There is no association.
            status = association.send_c_store(dataset).get("Status")
            association.release()
            if status == 0:
                return
        time.sleep(0.5)


def megabytes(node: psutil.Process) -> float:
    return sum(each.memory_info().rss for each in (node, *node.children())) / 1e6


@click.command(help=__doc__)
@click.argument("images", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--count", default=1000)
@click.option("--kills", default=10)
def main(images: tuple[Path, ...], count: int, kills: int) -> None:
    archive, port, sent = Archive(), free_port(), []
    archive.start()

    def send(number: int) -> None:
        while number > archive.complete() + LEAD:
            time.sleep(0.2)
        dataset = cephalogram(images[number % len(images)])
        send_until_acknowledged(dataset, port)
        sent.append(dataset.StudyInstanceUID)

    with tempfile.TemporaryDirectory() as spool, ThreadPoolExecutor(SENDERS) as senders:
        command = [sys.executable, "-m", "foveadent.cli", "pacs", "listen", "--spool", spool]
        command += ["--port", str(port), "--send-to", f"ARCHIVE@127.0.0.1:{archive.port}"]
        started, node = time.monotonic(), psutil.Popen(command, stderr=subprocess.DEVNULL)
        sending = senders.map(send, range(count))
        # The kills fall in the first half, so that the second shows one process's memory.
        kill_at = [round(count * 0.5 * (n + 1) / kills) for n in range(kills)]
        outage_at, memory, progressed = count // 4, {}, (0, time.monotonic())
        while (done := archive.complete()) < count and time.monotonic() - progressed[1] < 400:
            time.sleep(0.3)
            progressed = max(progressed, (done, time.monotonic()), key=lambda pair: pair[0])
            if kill_at and done >= kill_at[0]:
                kill_at.pop(0)
                for process in (*node.children(), node):
                    process.kill()
                node.wait()
                node = psutil.Popen(command, stderr=subprocess.DEVNULL)
            elif done >= outage_at:
                archive.stop()
                threading.Timer(OUTAGE_SECONDS, archive.start).start()
                outage_at = count + 1
            elif done > 0.55 * count:
                memory[done] = megabytes(node)
        took = time.monotonic() - started
        list(sending)
        node.terminate()
        node.wait()
    archive.stop()

    objects = [archive.studies[study] for study in sent]
    print(f"{len(sent)} acknowledged, {kills} kills, an outage of {OUTAGE_SECONDS} s")
    counts = np.array([len(each) for each in objects])
    print(f"lost: {sum(counts < 4)}, doubled: {sum(counts > 4)}")
    print(f"sent again under the same UID: {sum(each.total() for each in objects) - sum(counts)}")
    print(f"{count / took * 3600:.0f} cephalograms an hour")
    thirds = (f"{np.median(part):.0f}" for part in np.array_split(list(memory.values()), 3))
    print(f"memory of node and worker after the last kill, by thirds: {', '.join(thirds)} MB")


if __name__ == "__main__":
    main()
