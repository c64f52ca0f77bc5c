"""Searches one gallery of samples with many queries."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from tqdm import tqdm

from foveadent.arrays import Array
from foveadent.errors import InputError
from foveadent.foid.describer import Describer
from foveadent.foid.evaluation.methods import FOR_INTRAORAL, RERANKED, Methods
from foveadent.foid.evaluation.samples import (
    INTRAORAL,
    NO_SUCH_TEETH,
    REAL_FILMS,
    REAL_WINDOWS,
    Sample,
)
from foveadent.foid.evaluation.tally import Strangers, Tally, retrieval
from foveadent.foid.matching.calibration import Extent, extent_of
from foveadent.foid.matching.findings import tooth_findings
from foveadent.foid.ranking import RecordMatch


class Trial:
    """`names` are those of the methods."""

    def __init__(
        self, describer: Describer, records: Sequence[Sample], names: Sequence[str]
    ) -> None:
        gallery = [sample for sample in records if not sample.refusal]
        if len({sample.film.person for sample in gallery}) < 2:
            cause = "Evaluation needs readable radiographs of at least two people."
            raise InputError(cause, code="too-few-patients")
        self._files = Counter(sample.film.person for sample in records)
        self._methods, self._names = Methods(describer, gallery), names
        self._owners = [sample.film for sample, _ in self._methods.records]

    def has_another_film(self, query: Sample) -> bool:
        return self._files[query.film.person] > 1

    def run(self, queries: Iterable[Sample], condition: str) -> Tally:
        """Someone who lacks the teeth for a simulated film is not asked about."""
        tally = Tally(len(self._owners))
        is_real = condition in (*REAL_FILMS, REAL_WINDOWS)
        by_tooth = condition in INTRAORAL
        names = [name for name in self._names if name in FOR_INTRAORAL or not by_tooth]
        for query in tqdm(queries, condition, disable=None):
            if query.refusal != NO_SUCH_TEETH:
                self._ask(query, names, tally, with_own_film=not is_real)
        return tally

    def _ask(
        self, query: Sample, names: Sequence[str], tally: Tally, *, with_own_film: bool
    ) -> None:
        has_match = with_own_film or self.has_another_film(query)
        keys = np.flatnonzero([with_own_film or each != query.film for each in self._owners])
        tally.refused += bool(query.refusal)
        for name in names:
            order = []
            if name == RERANKED:
                order = self._search(query, keys, tally, has_match)
            elif has_match and not query.refusal:
                order = self._methods.order(name, query, keys)
            if has_match:
                people = [self._methods.person(key) for key in order]
                tally.retrievals[name].append(retrieval(query.film.person, people))
        if has_match:
            tally.sources.append(str(query.film.path))

    def _search(self, query: Sample, keys: Array, tally: Tally, has_match: bool) -> list[int]:
        """The strangers are what a search would give if the person were not enrolled."""
        matches = [] if query.refusal else self._methods.search(query, keys)
        own = [match for match in matches if self._methods.person(match.key) == query.film.person]
        if has_match:
            is_first = bool(own) and own[0] is matches[0]
            tally.convinced.append(is_first and self._methods.judge(matches).convinces(own[0]))
        if query.refusal:
            return []
        others = [match for match in matches if match.comparison and match not in own]
        people = {self._methods.person(match.key): match for match in others[::-1]}
        best = sorted(people.values(), key=lambda match: -match.evidence)
        for by_tooth in (False, True):
            alike = [match for match in best if _is_by_tooth(match) == by_tooth]
            if alike:
                films = query.film, self._owners[alike[0].key]
                tally.strangers.append(
                    Strangers(
                        Extent.INTRAORAL if by_tooth else extent_of(alike[0].query.scan),
                        [match.evidence for match in alike],
                        [match.comparison.local_evidence for match in alike if match.comparison],
                        any(map(self._methods.judge(others).convinces, alike)),
                        tuple(str(film.path) for film in films),
                    )
                )
        self._score_findings(query, own, tally)
        return self._methods.with_the_rest(matches, query, keys)

    def _score_findings(self, query: Sample, own: Sequence[RecordMatch], tally: Tally) -> None:
        """Only a simulation knows what was done to the teeth, and only since its own film."""
        match = next((each for each in own if self._owners[each.key] == query.film), None)
        if query.treatment and match and match.comparison and not _is_by_tooth(match):
            scans = match.query.scan, self._methods.scan(match.key)
            found = tooth_findings(*scans, match.pairs, query_is_later=True)
            tally.add_findings(found, *query.treatment)


def _is_by_tooth(match: RecordMatch) -> bool:
    return match.comparison is not None and match.comparison.extent is Extent.INTRAORAL
