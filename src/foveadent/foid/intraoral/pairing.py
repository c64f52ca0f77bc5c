"""Pairs the teeth of two films by their vectors, when either's numbers may be some places off."""

from typing import NamedTuple

import numpy as np

from foveadent.arrays import Array
from foveadent.foid.scan import KEY_POINTS, TEETH

_SHIFTS = np.arange(-4, 5)
_UNRELATED = 0.2  # A cosine that speaks neither for a pair nor against it
_SHIFT_COST = 0.06  # For each place by which a jaw's teeth are moved together
_SLIP_COST = 0.18  # For a tooth that is moved one place more or less than the rest
_BLOCK = 2048


class Pairings(NamedTuple):
    """For each record. `partners` (records, 32) has the record's slot for each of the query's,
    or -1, and `cosines` theirs. `fit` is -inf where no teeth pair.
    """

    fit: Array
    partners: Array
    cosines: Array


def pair_teeth(query: Array, records: Array) -> Pairings:
    """Takes embeddings with a vector for each key point: one, and (records, features)."""
    ours = _units(query[None])[0]
    blocks = [_pair(ours, _units(records[n : n + _BLOCK])) for n in range(0, len(records), _BLOCK)]
    return Pairings(*map(np.concatenate, zip(*blocks, strict=True)))


def _units(embeddings: Array) -> Array:
    """(films, 2 jaws, 16, features), and 0 where there is no tooth."""
    teeth = embeddings.reshape(len(embeddings), len(KEY_POINTS), -1)[:, :TEETH].astype(np.float32)
    lengths = np.sqrt(np.einsum("nsf,nsf->ns", teeth, teeth))[..., None]
    return np.asarray(teeth / np.maximum(lengths, 1e-9)).reshape(len(teeth), 2, 16, -1)


def _pair(ours: Array, theirs: Array) -> Pairings:
    reach, places = _SHIFTS.max() + 1, np.arange(16)
    cosines = np.pad(ours @ theirs.swapaxes(2, 3), [(0, 0)] * 3 + [(reach, reach)])
    # (records, jaws, shifts, slips, places)
    columns = places + _SHIFTS[:, None, None] + np.array([0, -1, 1])[:, None]
    tried = cosines[:, :, places, columns + reach]
    gains = np.where(tried == 0, 0, tried - _UNRELATED)
    gains[..., 1:, :] = np.where(tried[..., 1:, :] == 0, -1, gains[..., 1:, :] - _SLIP_COST)
    slips = gains.argmax(3, keepdims=True)
    gains, tried = (np.take_along_axis(each, slips, 3)[:, :, :, 0] for each in (gains, tried))
    fits = np.where(tried.any(3), gains.sum(3) - _SHIFT_COST * np.abs(_SHIFTS), -np.inf)
    best = fits.argmax(2)[..., None, None]
    slots = columns[np.arange(len(_SHIFTS))[:, None], slips[:, :, :, 0], places] + [[[0]], [[16]]]
    slots, tried = (np.take_along_axis(each, best, 2).reshape(-1, TEETH) for each in (slots, tried))
    jaws = fits.max(2)
    fit = np.where(tried.any(1), np.where(np.isfinite(jaws), jaws, 0).sum(1), -np.inf)
    return Pairings(fit, np.where(tried == 0, -1, slots), tried)
