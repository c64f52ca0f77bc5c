"""What a tooth can really be, how charts describe that, and how it changes with time.

The rates here are assumptions, kept broad on purpose. None was measured on real casework.
"""

from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from foveadent.arrays import Array
from foveadent.gallery.charts.state import SURFACES, Kind, ToothState
from foveadent.panoramic.notation import FDI_NUMBERS

_FILLINGS = ["".join(each) for n in range(1, 6) for each in combinations(SURFACES, n)]
_RESTORATIONS = [*((Kind.FILLED, surfaces) for surfaces in _FILLINGS), (Kind.CROWN, SURFACES)]
# Each true state's kind, restored surfaces, and whether it is root-filled or a milk tooth
_STATES = [
    *((kind, "", False, False) for kind in (Kind.UNERUPTED, Kind.SOUND)),
    *((kind, surfaces, root, False) for kind, surfaces in _RESTORATIONS for root in (False, True)),
    *((kind, "", False, False) for kind in (Kind.MISSING, Kind.PONTIC, Kind.IMPLANT)),
    *((kind, "", False, True) for kind in (Kind.SOUND, Kind.FILLED)),
]
_KINDS = np.array([state[0].value for state in _STATES])
_SURFACES = np.array([[each in state[1] for each in SURFACES] for state in _STATES])
_ROOT, _MILK = (np.array([state[at] for state in _STATES]) for at in (2, 3))
_UNERUPTED, _SOUND, _FILLED, _CROWN, _MISSING, _PONTIC, _IMPLANT = (
    (kind == _KINDS) & ~_MILK
    for kind in ("unerupted", "sound", "filled", "crown", "missing", "pontic", "implant")
)
_RESTORED, _GONE = _FILLED | _CROWN, _MISSING | _PONTIC | _IMPLANT
_POSITIONS = np.array(FDI_NUMBERS) % 10 - 1

ERROR_RATE = 0.04  # Of entries that say anything at all
_SURFACE_ERROR = 0.03

# How readily each entry is made of a tooth that is really:
#                   unerupted, sound, filled, crown, missing, pontic, implant, milk
_WRITTEN = {
    Kind.UNKNOWN: (1, 1, 1, 1, 1, 1, 1, 1),
    Kind.PRESENT: (0.1, 1, 1, 1, 0, 0.05, 0.05, 0.3),
    Kind.SOUND: (0.03, 1, 0.02, 0, 0, 0, 0, 0.2),
    Kind.FILLED: (0, 0, 1, 0.01, 0, 0, 0, 0.02),
    Kind.CROWN: (0, 0, 0, 1, 0, 0.1, 0.2, 0),
    Kind.UNERUPTED: (0.7, 0, 0, 0, 0.01, 0, 0, 0.1),
    Kind.MISSING: (0.3, 0, 0, 0, 1, 0.3, 0.2, 0),
    Kind.DENTURE: (0.1, 0, 0, 0, 1, 0.1, 0.1, 0),
    Kind.PONTIC: (0, 0, 0, 0.005, 0, 0.7, 0.02, 0),
    Kind.IMPLANT: (0, 0, 0, 0, 0, 0.02, 0.7, 0),
    Kind.LOST: (0.3, 1, 1, 1, 0.03, 0.1, 0.1, 1),
}
_UNLISTED = (0.3, 1, 0.02, 0.01, 0.02, 0.01, 0.01, 0.3)
# A film hides resin, shows unerupted teeth, and its numbering overlooks a few.
_PROPOSED = _WRITTEN | {
    Kind.PRESENT: (0.8, 1, 0.5, 0.2, 0.03, 0.1, 0.05, 0.5),
    Kind.FILLED: (0.01, 0.03, 0.5, 0.3, 0.005, 0.05, 0.05, 0.02),
    Kind.CROWN: (0.002, 0.003, 0.06, 0.6, 0.002, 0.1, 0.1, 0.005),
    Kind.MISSING: (0.2, 0.03, 0.03, 0.03, 1, 0.3, 0.15, 0.05),
}
_GROUPS = np.array([_UNERUPTED, _SOUND, _FILLED, _CROWN, _MISSING, _PONTIC, _IMPLANT, _MILK], float)

# From the central incisor to the third molar, until an incident's own charts say better
_USUAL = [
    (0.005, 0.005, 0.005, 0.005, 0.005, 0.005, 0.01, 0.12),
    (0.82, 0.83, 0.88, 0.74, 0.67, 0.44, 0.50, 0.38),
    (0.08, 0.08, 0.05, 0.13, 0.18, 0.35, 0.33, 0.10),
    (0.04, 0.03, 0.02, 0.04, 0.05, 0.08, 0.05, 0.01),
    (0.04, 0.04, 0.03, 0.07, 0.07, 0.11, 0.10, 0.39),
    (0.005, 0.005, 0.005, 0.008, 0.01, 0.01, 0.003, 0.001),
    (0.005, 0.005, 0.003, 0.005, 0.008, 0.01, 0.005, 0.001),
    (0.005, 0.005, 0.007, 0.005, 0.007, 1e-5, 1e-5, 1e-5),
]
_ERRORS = (0.02, 0.3, 0.27, 0.17, 0.2, 0.015, 0.015, 0.01)  # What a wrong entry says


class Pace(NamedTuple):
    """What share of teeth are treated and lost between two charts, and in what share of people."""

    share: float
    treated: float
    lost: float


PACES = Pace(0.4, 0.03, 0.015), Pace(0.45, 0.1, 0.06), Pace(0.15, 0.15, 0.3)

# Teeth are not independent. These kinds of mouth multiply the usual odds, and have these shares.
_MOUTHS = [
    ((1, 1, 0.2, 0.1, 0.3, 0.1, 0.1, 0.1), 0.25),
    ((1, 1, 1, 0.7, 0.7, 0.7, 0.7, 0.1), 0.4),
    ((0.5, 1, 3, 4, 2, 3, 3, 0.1), 0.22),
    ((0.5, 1, 2, 4, 15, 10, 10, 0.1), 0.07),
    ((0, 1, 1, 1, 2000, 10, 30, 0), 0.03),
    ((100, 1, 0.2, 0.05, 0.3, 0, 0, 300), 0.03),
]
MOUTH_SHARES = np.array([share for _, share in _MOUTHS])


def _within_groups() -> Array:
    """Each true state's share of its group: small fillings and occlusal ones are commonest."""
    odds = np.where(_SURFACES, (0.45, 2.5, 0.45, 0.2, 0.15), 1).prod(axis=1)
    odds *= np.where(_ROOT, np.where(_CROWN, 0.5, 0.07), 1)
    return np.asarray(_GROUPS * odds / (_GROUPS @ odds)[:, None])


def usual_frequencies() -> Array:
    """Of each true state at each place, (32, states)."""
    return normalised((np.transpose(_USUAL) @ _within_groups())[_POSITIONS])


def in_mouths(frequencies: Array) -> Array:
    """The same for each kind of mouth, (mouths, 32, states)."""
    odds = np.array([factors for factors, _ in _MOUTHS]) @ _GROUPS
    return normalised(odds[:, None] * frequencies)


@cache
def fit(state: ToothState | None) -> Array:
    """How readily each true state is charted so, without errors. None is an unlisted tooth."""
    if state is None:
        return np.asarray(_UNLISTED @ _GROUPS)
    if state.milk:
        is_said = state.kind is not Kind.PRESENT
        is_other = is_said & ((_KINDS == "sound") != (state.kind is Kind.SOUND))
        return np.asarray(_MILK * np.where(is_other, 0.05, 0.7) + 0.003 * ~_GONE)
    fits = np.array((_PROPOSED if state.proposed else _WRITTEN)[state.kind]) @ _GROUPS
    if state.kind is Kind.FILLED and state.surfaces:
        is_same = np.equal(_SURFACES, [each in state.surfaces for each in SURFACES])
        fits *= np.where(is_same, 1 - _SURFACE_ERROR, _SURFACE_ERROR).prod(axis=1)
    if state.is_root_filled:
        fits *= np.where(_ROOT, 0.6, 0.03 if state.proposed else 0.005)
    elif state.kind in (Kind.FILLED, Kind.CROWN) and not state.proposed:
        fits *= np.where(_ROOT, 0.4, 1)  # It takes a film to see one.
    return np.asarray(fits)


@cache
def likelihood(state: ToothState | None) -> Array:
    """As `fit`, but any entry may be an error, so that none excludes anybody."""
    by_chance = _ERRORS @ _within_groups() @ fit(state)
    return np.asarray((1 - ERROR_RATE) * fit(state) + ERROR_RATE * by_chance, np.float32)


def transitions(frequencies: Array, pace: Pace) -> Array:
    """From each true state to each later one, (32, states, states). Nothing grows back."""
    grows = (_SURFACES[:, None] <= _SURFACES).all(axis=2) & (_ROOT[:, None] <= _ROOT)
    grows &= _RESTORED & (_CROWN[:, None] <= _CROWN) & ~np.eye(len(_STATES), dtype=bool)
    erupted = _SOUND | _RESTORED
    treated, lost = (
        np.minimum(rate * _proneness(frequencies, states), 0.35)
        for rate, states in ((pace.treated, _RESTORED), (pace.lost, _GONE))
    )
    changes = [
        (treated, erupted[:, None] & grows),
        (0.7 * pace.treated, _FILLED[:, None] & grows & _CROWN),
        (lost, np.outer(~_GONE, _GONE)),
        (0.4, np.outer(_UNERUPTED, erupted)),
        (0.4, np.outer(_MILK, erupted | _UNERUPTED)),
        (0.1, np.outer(_MILK & (_KINDS == "sound"), _MILK & (_KINDS == "filled"))),
        (pace.treated / 2, np.outer(_MISSING, _PONTIC | _IMPLANT)),
        (pace.lost, np.outer(_PONTIC | _IMPLANT, _MISSING)),
    ]
    moves = np.sum([rate * normalised(each * frequencies[:, None]) for rate, each in changes], 0)
    return np.asarray(moves + np.eye(len(_STATES)) * (1 - moves.sum(axis=2, keepdims=True)))


def _proneness(frequencies: Array, states: Array) -> Array:
    """Teeth that are often found so are somewhat likelier to become so. Its mean is 1."""
    shares = frequencies[:, states].sum(axis=1)
    return np.asarray(0.65 + 0.35 * shares / shares.mean())[:, None, None]


def normalised(weights: Array) -> Array:
    """So that the last axis sums to 1, unless it is all 0."""
    return np.asarray(weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1e-30))
