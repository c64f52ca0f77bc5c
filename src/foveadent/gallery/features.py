"""Reads, writes and checks the records' embeddings, keypoints and scans."""

import json
import sqlite3
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, TypeVar

import numpy as np

from foveadent.arrays import Array
from foveadent.errors import InputError, Message
from foveadent.files.database import is_damage
from foveadent.foid import packing
from foveadent.foid.describer import Describer, Description
from foveadent.foid.intraoral.reader import NAME as INTRAORAL_MODEL
from foveadent.foid.matching.index import Index
from foveadent.foid.matching.keypoints import Keypoints
from foveadent.foid.ranking import DamagedRecordError
from foveadent.foid.scan import WIDTH, Scan
from foveadent.gallery.model import INTRAORAL, Phase, Record
from foveadent.gallery.people import read_record
from foveadent.gallery.rows import owner_of

Part = TypeVar("Part")

_IN_SCOPE = (
    "SELECT r.number, f.kind FROM records r JOIN people p ON p.number = r.person "
    "LEFT JOIN films f ON f.record = r.number "
    "WHERE r.phase = ? AND p.incident = coalesce(?, p.incident)"
)
_VECTORS = (
    "SELECT vector FROM embeddings WHERE record IN (SELECT value FROM json_each(?)) ORDER BY record"
)
_BATCH = 128
_HALF_ONE = 0x3C00  # The bits of 1.0 in half precision, which no part of a unit vector passes


class StoredRecords:
    """The `Records` that a search reads, within one transaction. `damaged` has those it cannot."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self.damaged: set[int] = set()
        self._scans: dict[int, Scan] = {}

    def person(self, key: int) -> int:
        return owner_of(self._connection, key)

    def keypoints(self, key: int) -> Keypoints:
        return self._read("keypoints FROM scans", key, _sound_keypoints)

    def scan(self, key: int) -> Scan:
        """One that is asked for again keeps what a comparison has worked out about it."""
        if key not in self._scans:
            self._scans[key] = self._read("scan FROM scans", key, packing.unpack_scan)
        return self._scans[key]

    def vector(self, key: int, features: int = -1) -> Array:
        return self._read("vector FROM embeddings", key, lambda raw: _sound_vector(raw, features))

    def is_whole(self, key: int, features: int = -1) -> bool:
        try:
            self._read("scan FROM scans", key, packing.unpack_scan)
            self.keypoints(key), self.vector(key, features)
        except DamagedRecordError:
            return False
        return True

    def _read(self, column: str, key: int, unpack: Callable[[bytes], Part]) -> Part:
        try:
            (raw,) = self._connection.execute(f"SELECT {column} WHERE record = ?", [key]).fetchone()
            return unpack(raw)
        except (TypeError, ValueError, zlib.error, sqlite3.DatabaseError) as error:
            if isinstance(error, sqlite3.DatabaseError) and not is_damage(error):
                raise
        self.person(key)
        self.damaged.add(key)
        raise DamagedRecordError(damage(read_record(self._connection, key)))


def damage(record: Record) -> Message:
    cause = f"Record {record.number}, of {record.person}, is damaged and was left out."
    return Message("damaged-record", cause, "Enrol its image again to repair it.")


def _sound_keypoints(raw: bytes) -> Keypoints:
    keypoints = packing.unpack_keypoints(raw)
    if not (np.abs(keypoints.places) < 10 * WIDTH).all():
        raise ValueError("A keypoint lies nowhere near the scan.")
    return keypoints


def _sound_vector(raw: bytes, features: int) -> Array:
    _require_units(bits := np.frombuffer(raw, "<u2").reshape(features))
    return bits.view("<f2")


def _require_units(bits: Array) -> None:
    """Of one vector or several, as the bits of half precision."""
    largest = (bits & 0x7FFF).max(-1)
    if not 0 < largest.min() <= largest.max() <= _HALF_ONE:
        raise ValueError("It is no unit vector.")


class Searchable(NamedTuple):
    """`embeddings` lacks the `damaged` records, and intraoral ones that the model left `unread`."""

    embeddings: Index
    damaged: set[int]
    unread: set[int]


class IndexCache:
    """Keeps the latest search's embeddings in memory until the gallery changes."""

    def __init__(self, describer: Describer) -> None:
        self._features, self._slots = describer.network.features, describer.network.slots
        self._reads_intraoral, self._lock = describer.intraoral is not None, threading.Lock()
        self._held: dict[object, Searchable] = {}

    def get(self, connection: sqlite3.Connection, phase: Phase, incident: str | None) -> Searchable:
        scope = phase.value, incident
        key = scope, connection.execute("SELECT token FROM revision").fetchone()[0]
        with self._lock:
            if key not in self._held:
                self._held.clear()
                self._held[key] = self._read(connection, scope)
            return self._held[key]

    def _read(self, connection: sqlite3.Connection, scope: tuple[str, str | None]) -> Searchable:
        stored = StoredRecords(connection)
        kinds = dict(connection.execute(_IN_SCOPE, scope))
        intraoral = {number for number, kind in kinds.items() if kind == INTRAORAL}
        unread = set() if self._reads_intraoral else intraoral
        numbers = sorted(kinds.keys() - unread)
        vectors = np.empty((len(numbers), self._features), np.float16)
        keys = _read_vectors(stored, connection, numbers, vectors)
        kept = frozenset(intraoral - unread - stored.damaged)
        index = Index(np.array(keys, np.int64), vectors[: len(keys)], self._slots, kept)
        return Searchable(index, stored.damaged, unread)


def _read_vectors(
    stored: StoredRecords, connection: sqlite3.Connection, numbers: list[int], into: Array
) -> list[int]:
    """Fills the first rows, and returns their records. Only a batch with a fault in it is read
    one by one, which takes twice as long.
    """
    keys = list[int]()
    for start in range(0, len(numbers), _BATCH):
        batch, rows = numbers[start : start + _BATCH], into[len(keys) :].view("<u2")
        with suppress(TypeError, ValueError, sqlite3.DatabaseError):
            for row, (raw,) in zip(
                rows[: len(batch)], connection.execute(_VECTORS, [json.dumps(batch)]), strict=True
            ):
                row.data.cast("B")[:] = raw
            _require_units(rows[: len(batch)])
            keys += batch
            continue
        for number in batch:
            with suppress(DamagedRecordError):
                into[len(keys)] = stored.vector(number, into.shape[1])
                keys.append(number)
    return keys


def write_description(
    connection: sqlite3.Connection, record: int, description: Description, describer: Describer
) -> None:
    packed = packing.pack_keypoints(description.keypoints), packing.pack_scan(description.scan)
    connection.execute("INSERT OR REPLACE INTO scans VALUES (?, ?, ?)", (record, *packed))
    connection.execute("DELETE FROM matches WHERE record = ?", [record])
    write_embedding(connection, record, description, describer)


def write_embedding(
    connection: sqlite3.Connection, record: int, description: Description, describer: Describer
) -> None:
    vector, model = (
        description.embedding.astype("<f2").tobytes(),
        describer.model_of(description.scan),
    )
    connection.execute(
        "INSERT OR REPLACE INTO embeddings VALUES (?, ?, ?, ?)",
        (record, model.name, model.weights_sha256, vector),
    )


def stale_records(connection: sqlite3.Connection, describer: Describer) -> list[int]:
    """Those that other weights embedded, and that `describer` could."""
    # Unlike !=, two ranges are answered from the index.
    rows = connection.execute(
        "SELECT record, model, weights_sha256 FROM embeddings "
        "WHERE weights_sha256 < ?1 OR weights_sha256 > ?1",
        [describer.model.weights_sha256],
    )
    reader = describer.intraoral
    return [
        record
        for record, name, weights in rows
        if name != INTRAORAL_MODEL or (reader and weights != reader.model.weights_sha256)
    ]


def require_weights(connection: sqlite3.Connection, describer: Describer) -> None:
    if stale := stale_records(connection, describer):
        model = describer.model
        raise InputError(
            f"Other weights than this model's ({model.weights_sha256[:12]}) embedded {len(stale)} "
            "of the gallery's records.",
            code="stale-gallery",
            remedy="Have the gallery reindexed, or use their model.",
        )
