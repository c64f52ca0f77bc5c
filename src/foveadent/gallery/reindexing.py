"""Brings a gallery's records up to today's weights, each in a transaction of its own."""

import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from foveadent.errors import InputError, warn
from foveadent.foid.describer import Describer
from foveadent.foid.ranking import DamagedRecordError
from foveadent.foid.scan import Scan
from foveadent.gallery import features
from foveadent.gallery.charts.proposal import keep_proposal
from foveadent.gallery.database import Database
from foveadent.gallery.features import StoredRecords
from foveadent.gallery.originals import Originals
from foveadent.gallery.people import read_record
from foveadent.gallery.trail import audit
from foveadent.radiograph import Radiograph

_UNCORRECTED = """
SELECT number, ifnull(sides, '') AS sides, teeth_weights IS ?1 AS is_current
FROM records LEFT JOIN films ON record = number
WHERE NOT corrected AND kind IS NOT 'intraoral' AND (teeth_weights IS NOT ?1 OR from_copy)
"""


def reindex(
    database: Database, describer: Describer, teeth_weights: str, folders: Sequence[Path]
) -> int:
    """Returns how many records it numbered or embedded again."""
    model, originals = describer.model, Originals(database, folders)
    with database.reading() as connection:
        stale = set(features.stale_records(connection, describer))
        outdated = {row["number"]: row for row in connection.execute(_UNCORRECTED, [teeth_weights])}
    if stale:
        database.audit("reindex", f"records: {len(stale)}", model=model)
    count = 0
    for record in tqdm(sorted({*stale, *outdated}), "reindexing", disable=None, leave=False):
        is_done = False
        if record in outdated:
            is_done = _renumber(database, describer, originals, outdated[record], teeth_weights)
        if record in stale:
            is_done |= _embed(database, describer, record)
        count += is_done
    return count


def _embed(database: Database, describer: Describer, record: int) -> bool:
    with database.writing() as connection:
        if record not in features.stale_records(connection, describer):
            return False
        try:
            scan = StoredRecords(connection).scan(record)
        except DamagedRecordError as error:
            warn(error.code, error.message.cause, error.message.remedy)
            # Or its stale embedding would hold up every search.
            connection.execute("DELETE FROM embeddings WHERE record = ?", [record])
            return False
        features.write_embedding(connection, record, describer.describe(scan), describer)
    return True


def _renumber(
    database: Database, describer: Describer, originals: Originals, row: sqlite3.Row, weights: str
) -> bool:
    """From the original. The reduced copy is coarser, so it overrules only the numbers of a part
    of the jaws, which earlier weights took for a whole mouth.
    """
    try:
        with database.reading() as connection:
            record = read_record(connection, row["number"])
            old = StoredRecords(connection).scan(record.number)
    except InputError:  # Damaged, or just deleted
        return False
    original = originals.find(record.source, record.sha256)
    if original is None and row["is_current"]:
        return False
    if original and row["sides"]:
        along, down = row["sides"].split()
        original = replace(original, patient_orientation=(along, down))
    description = None
    try:
        scan, dentition = describer.scan(original or _as_film(old), check_view=False)
        if original or dentition.extent != "whole":
            description = describer.describe(scan)
            _ = description.keypoints  # Found now, so that other writers do not wait for it.
    except InputError as error:
        warn(error.code, f"Record {record.number} keeps its tooth numbers. {error.message.cause}")
    with database.writing() as connection:
        query = "SELECT 1 FROM records WHERE number = ? AND NOT corrected"
        if not connection.execute(query, [record.number]).fetchone():
            return False
        connection.execute(
            "INSERT INTO films VALUES (?, ?, '', '', ?, ?) ON CONFLICT DO UPDATE "
            "SET teeth_weights = excluded.teeth_weights, from_copy = excluded.from_copy",
            (record.number, record.kind, weights, original is None),
        )
        if description:
            features.write_description(connection, record.number, description, describer)
            keep_proposal(connection, record.number, scan, dentition.milk_teeth)
            detail = f"record {record.number}: numbered again"
            audit(connection, "reindex", detail, record=record.number, model=describer.model)
    return description is not None


def _as_film(scan: Scan) -> Radiograph:
    rows, columns = (np.flatnonzero(scan.pixels.any(axis)) for axis in (1, 0))
    shown = scan.pixels[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    return Radiograph(shown.astype(np.float32) / 255)
