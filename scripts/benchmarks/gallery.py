"""Times tooth numbering, enrolment, and a query in a gallery that is open already.

    .venv/bin/python scripts/benchmarks/gallery.py IMAGE...

The images are enrolled, and the gallery is then filled to 100,000 records whose key points are
drawn at random from theirs. To spare 40 GB of disk, such a record gets a copy of a real scan only
if a query shortlists it. Times include decoding and leave out start-up. Give 20 images or more.
"""

import resource
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import Any

import foveadent.cli  # noqa: F401  Limits numpy's threads, as for any command.

# isort: split

import numpy as np
import torch

from foveadent.foid.matching.index import Index
from foveadent.foid.ranking import SHORTLIST, both_ways
from foveadent.gallery import Gallery, Phase
from foveadent.gallery.features import IndexCache
from foveadent.gallery.identifier import Identifier
from foveadent.panoramic.numberer import ToothNumberer
from foveadent.radiograph import read_radiograph

RECORDS, QUERIES = 100_000, 7


def report(what: str, work: Callable[[Any], object], inputs: Sequence[Any]) -> None:
    times = []
    for each in inputs:
        started = time.perf_counter(), time.process_time()
        work(each)
        times.append((time.perf_counter() - started[0], time.process_time() - started[1]))
    wall, processor = map(median, zip(*times, strict=True))
    print(f"{what}: {wall:.2f} s, {processor:.2f} s of the processor")


def read_index(identifier: Identifier) -> Index:
    with identifier.gallery.database.reading() as connection:
        cache = IndexCache(identifier.describer)
        return cache.get(connection, Phase.ANTE_MORTEM, None)[0]


def fill(identifier: Identifier, real: Index) -> None:
    rng, slots = np.random.default_rng(0), np.arange(real.slots)
    vectors = real.vectors.reshape(len(real.keys), real.slots, -1).astype(np.float32)
    with identifier.gallery.database.writing() as connection:
        for number in range(len(real.keys) + 1, RECORDS + 1):
            vector = vectors[rng.integers(len(vectors), size=real.slots), slots].ravel()
            blob = (vector / np.linalg.norm(vector)).astype("<f2").tobytes()
            connection.execute(
                "INSERT INTO people VALUES (?1, ?1, ?1, '', 'examiner', '', NULL)", [number]
            )
            connection.execute(
                "INSERT INTO records VALUES (?1, ?1, 'ante-mortem', NULL, '', ?1, 0)", [number]
            )
            connection.execute(
                "INSERT INTO embeddings SELECT ?, model, weights_sha256, ? FROM embeddings LIMIT 1",
                [number, blob],
            )


def give_scans(identifier: Identifier, real: Index, queries: Sequence[Path]) -> None:
    index, describer = read_index(identifier), identifier.describer
    for path in queries:
        ways = both_ways(describer, describer.scan(path)[0])
        keys, _ = index.search(np.stack([way.embedding for way in ways]), SHORTLIST)
        with identifier.gallery.database.writing() as connection:
            connection.executemany(
                "INSERT OR IGNORE INTO scans SELECT ?, keypoints, scan FROM scans WHERE record = ?",
                [(key, key % len(real.keys) + 1) for key in keys.ravel().tolist()],
            )


def main(images: list[Path]) -> None:
    print(f"{torch.get_num_threads()} threads")
    numberer, queries = ToothNumberer(device="cpu"), images[:QUERIES]
    report("teeth", lambda path: numberer.number(read_radiograph(path)), queries)
    with tempfile.TemporaryDirectory() as scratch:
        identifier = Identifier(Gallery(Path(scratch, "gallery"), create=True), device="cpu")

        def enrol(path: Path) -> None:
            identifier.enroll(read_radiograph(path), person=str(path))

        def query(path: Path) -> None:
            identifier.identify(read_radiograph(path)).to_json()

        report("enrol", enrol, images[:-QUERIES])
        report(f"query among {len(images) - QUERIES}, with evidence", query, queries)
        real = read_index(identifier)
        fill(identifier, real)
        give_scans(identifier, real, queries)
        report(f"first query among {RECORDS:,}, which reads the vectors", query, queries[:1])
        report(f"query among {RECORDS:,}, with evidence", query, queries)
        report(f"enrol among {RECORDS:,}", enrol, images[-QUERIES:])
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9:.2f} GB")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main([Path(argument) for argument in sys.argv[1:]])
