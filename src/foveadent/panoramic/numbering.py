"""Gives tooth-like objects their numbers: in order along each arch, and each number once."""

from itertools import groupby

import numpy as np

from foveadent.arrays import Array
from foveadent.panoramic.notation import FDI_NUMBERS, KINDS, LOWER_ARCH, MILK, UPPER_ARCH, label_of

_LEAST_GAIN = 0.1
_OUT_OF_ORDER_CHANCE = 0.35
_CLOSE_ODDS = 0.12  # The network is surer than it is right, so these odds are about even.


def assign_labels(x: Array, places: Array, kinds: Array, weights: Array) -> dict[int, int]:
    """Maps labels to objects, as `assign_slots` does. `kinds` (objects, 4) are their probabilities.

    A milk tooth shares its place with the tooth that follows it, so they are numbered apart.
    """
    names = np.array(KINDS)[kinds.argmax(axis=1)]
    has_milk_tooth = np.array(FDI_NUMBERS) % 10 <= 5
    labels = {}
    for members, chances in ((names != MILK, places), (names == MILK, places * has_milk_tooth)):
        rows = np.flatnonzero(members)
        for slot, index in assign_slots(x[rows], chances[rows], weights[rows]).items():
            labels[label_of(names[rows[index]], FDI_NUMBERS[slot])] = int(rows[index])
    return labels


def assign_slots(x: Array, chances: Array, weights: Array) -> dict[int, int]:
    """Maps slots (indices of FDI_NUMBERS) to objects. Unconvincing objects get none.

    `x` is each object's place along the arch, `chances` (objects, 32) what it looks like, and
    `weights`, in 0..1, how much it looks like a whole tooth.
    """
    gains = np.sqrt(chances) * weights[:, None] - _LEAST_GAIN
    is_upper = chances[:, :16].sum(axis=1) >= chances[:, 16:].sum(axis=1)
    slots: dict[int, int] = {}
    for first, members in ((0, is_upper), (16, ~is_upper)):
        ordered = np.flatnonzero(members)[np.argsort(x[members])]
        for row, column in _best_ordered_pairs(gains[ordered, first : first + 16]):
            slots[first + column] = int(ordered[row])
    # Unerupted and impacted teeth do lie out of order.
    for index in np.argsort(-weights):
        slot = int(chances[index].argmax())
        if (
            index not in slots.values()
            and weights[index] * chances[index, slot] > _OUT_OF_ORDER_CHANCE
        ):
            slots.setdefault(slot, int(index))
    return slots


def rival_numbers(chances: dict[int, Array]) -> dict[int, int]:
    """The other number that a tooth may well have, if those beside a gap all moved one place.

    `chances` has what each tooth looks like (32), by the FDI number of its place.
    """
    rivals = {}
    for arch in (UPPER_ARCH, LOWER_ARCH):
        for order in (arch, arch[::-1]):
            # From each gap outwards, since a tooth can move only if the one before it has.
            onwards = list(zip(order[1:], order, strict=False))
            for is_run, run in groupby(onwards, lambda pair: pair[0] in chances):
                moves = list(run)
                if not is_run or moves[0][1] in chances:
                    continue
                for own, other in moves:
                    ours, theirs = (chances[own][FDI_NUMBERS.index(n)] for n in (own, other))
                    if theirs < _CLOSE_ODDS * ours:
                        break
                    rivals[own] = other
    return rivals


def _best_ordered_pairs(gains: Array) -> list[tuple[int, int]]:
    """The pairs (row, column), rising in both, with the greatest total gain."""
    best = np.zeros(np.add(gains.shape, 1))
    for row, gain in enumerate(gains):
        best[row + 1, 1:] = np.maximum.accumulate(np.maximum(best[row, 1:], best[row, :-1] + gain))
    pairs = []
    row, column = gains.shape
    while row and column:
        if best[row, column] == best[row - 1, column]:
            row -= 1
        elif best[row, column] == best[row, column - 1]:
            column -= 1
        else:
            row, column = row - 1, column - 1
            pairs.append((row, column))
    return pairs
