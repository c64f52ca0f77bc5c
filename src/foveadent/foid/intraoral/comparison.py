"""Compares two films tooth by tooth, when one or both are intraoral."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from foveadent.arrays import Array
from foveadent.foid.intraoral.fitting import ToothTemplate
from foveadent.foid.scan import Scan

# A tooth's odds are a logistic fit to simulated films of the validation people. The cosine adds
# nothing on those, and keeps a small weight since real films will correlate less well.
_BY_CORRELATION, _BY_COSINE, _OFFSET = 20.0, 2.0, -14.8
_USUAL_AREA = 1200
_WORST = -2.0  # The tooth may have been treated since.


class ToothMatch(NamedTuple):
    """One tooth, by its slot in each scan. `here` and `there` are places (n, 2) on it in each."""

    slot: int
    partner: int
    cosine: float
    correlation: float
    area: int
    here: Array
    there: Array

    @property
    def odds(self) -> float:
        """The logarithm of how much likelier it looks so in one person than in two."""
        odds = _BY_CORRELATION * self.correlation + _BY_COSINE * self.cosine + _OFFSET
        return max(odds * (self.area / _USUAL_AREA) ** 0.5, _WORST)


def match_teeth(query: Scan, record: Scan, partners: Array, cosines: Array) -> list[ToothMatch]:
    """`partners` and `cosines` are one record's, from `pair_teeth`."""
    found: dict[int, ToothMatch] = {}
    for slot in np.flatnonzero(partners >= 0).tolist():
        partner = int(partners[slot])
        if query.intraoral:
            fit = _template(query, slot).fit(record, partner)
        elif fit := _template(record, partner).fit(query, slot):
            fit = fit._replace(here=fit.there, there=fit.here)
        if fit:
            match = ToothMatch(slot, partner, float(cosines[slot]), *fit)
            found[partner] = max(match, found.get(partner, match), key=lambda each: each.odds)
    return list(found.values())


@lru_cache(128)
def _template(scan: Scan, slot: int) -> ToothTemplate:
    return ToothTemplate(scan, slot)
