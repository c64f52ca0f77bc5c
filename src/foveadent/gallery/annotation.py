"""What the casework says about a search's candidates: sex, age and conclusions."""

import sqlite3
from collections.abc import Collection, Sequence
from dataclasses import replace

from foveadent.errors import Message, listed
from foveadent.gallery.casework import details
from foveadent.gallery.casework.conclusions import (
    Conclusions,
    agreed,
    decision,
    keys_of_image,
    pair_warnings,
    read_conclusions,
)
from foveadent.gallery.casework.details import Subject
from foveadent.gallery.model import Phase
from foveadent.gallery.shortlist import Query, RankedCandidate

_SUBJECTS = (
    f"SELECT r.number, r.acquired, {details.DETAILS} FROM records r "
    f"JOIN people p ON p.number = r.person {details.WITH_DETAILS}"
)


class Annotator:
    """For one query, within one transaction. An enrolled query has its owner's details too."""

    def __init__(self, connection: sqlite3.Connection, query: Query, among: Phase) -> None:
        self._connection, self._phase, self._among = connection, query.phase, among
        self.keys = keys_of_image(connection, query.first.sha256)
        self._conclusions = Conclusions(read_conclusions(connection))
        own = f"{_SUBJECTS} WHERE sha256 = ? AND phase = ?"
        row = connection.execute(own, (query.first.sha256, query.phase)).fetchone()
        known = Subject.of(row) if row else Subject(query.details, None)
        given = {key: value for key, value in vars(query.details).items() if value}
        self.query = Subject(
            replace(known.details, **given), query.first.acquired or known.acquired
        )

    def misfits(self, records: Collection[int]) -> set[int]:
        rows = self._connection.execute(f"{_SUBJECTS} WHERE phase = ?", [self._among])
        return {row["number"] for row in rows if self._discrepancies(row)}.intersection(records)

    def annotated(self, candidate: RankedCandidate) -> RankedCandidate:
        record = candidate.record
        rows = self._connection.execute(f"{_SUBJECTS} WHERE r.number = ?", [record.number])
        conclusions = self._conclusions.between(self.keys, record.key)
        others = self._conclusions.identities(record.key)
        return replace(
            candidate,
            conclusion=(decision(conclusions) or conclusions[-1]) if agreed(conclusions) else None,
            conclusions=conclusions,
            discrepancies=self._discrepancies(rows.fetchone()),
            identified_as=tuple(each.id for each in others if each not in self.keys),
        )

    def warnings(self, candidates: Sequence[RankedCandidate]) -> list[str]:
        warnings = [found for each in candidates for found in pair_warnings(each.conclusions)]
        if self._among is self._phase:
            return warnings
        ours = [other for key in self.keys for other in self._conclusions.identities(key)]
        for candidate in (each for each in candidates if each.convincing):
            person = candidate.record.person
            if candidate.discrepancies:
                cause = f"{person} is convincing, but {', and '.join(candidate.discrepancies)}."
                warnings.append(Message("details-conflict", cause, "Check both records."))
            if candidate.identified_as:
                cause = f"{person} is already identified as {listed(candidate.identified_as)}."
                warnings.append(Message("second-identity", cause))
            if rivals := [each.id for each in ours if each != candidate.record.key]:
                cause = f"{person} is convincing, but the query is identified as {listed(rivals)}."
                warnings.append(Message("second-identity", cause))
        return warnings

    def _discrepancies(self, row: sqlite3.Row) -> tuple[str, ...]:
        if self._among is self._phase:
            return details.fragment_discrepancies(self.query.details, details.details_in(row))
        return details.discrepancies(self.query, Subject.of(row), self._phase)
