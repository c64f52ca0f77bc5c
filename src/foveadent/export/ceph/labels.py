"""Finds each label of a drawing a place of its own."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from foveadent.arrays import Array
from foveadent.export.formats.canvas import text_width

Box = tuple[complex, complex]  # The top left and bottom right corners

# Lengths are in letters, that is, in the font's size.
_LINE, _PADDING, _DOT = 1.15, 0.2, 0.2
_WAYS = np.exp(2j * np.pi * np.arange(16) / 16)
_NEAR_GAPS, _FAR_GAPS = (
    np.array([0.3, 0.7, 1.5, 2.3, 3.2, 4.3, 5.5, 7, 9]),
    np.arange(10.5, 32, 1.5),
)
_LEADER_FROM = 1.0
_CELLS = 3  # To a letter, in the map of what is drawn already
_TURN_COST, _INK_COST, _CROSSING_COST = 0.7, 30.0, 6.0


@dataclass(frozen=True)
class Label:
    """It would like to be on that `side` of `at`. Without a side it needs no leader."""

    lines: tuple[str, ...]
    at: complex
    side: complex
    grade: int | None = None  # Of a measurement. A point's name has none.


@dataclass(frozen=True)
class Placed:
    """`rows` has each line of text with its centre. `leader` joins a distant label to its place."""

    label: Label
    box: Box
    rows: tuple[tuple[str, complex], ...]
    leader: Array | None


def arranged(
    labels: Sequence[Label],
    letter: float,
    frame: Box,
    curves: Iterable[Array] = (),
    reserved: Iterable[Box] = (),
) -> list[Placed]:
    """Within `frame`, and clear of each other, of the labelled points and of `reserved` boxes.

    They avoid the `curves` where that costs little. `letter` is the font's size. Earlier labels
    choose first, and one for which no room is left is left out.
    """
    origin = frame[0]
    sheet = _Sheet((frame[1] - origin) / letter, [(each - origin) / letter for each in curves])
    for first, last in reserved:
        sheet.take(((first + last) / 2 - origin) / letter, (last - first) / 2 / letter)
    for label in labels:
        if label.grade is None:
            sheet.take((label.at - origin) / letter, _DOT * (1 + 1j), is_text=False)
    return list(_placed(labels, sheet, origin, letter))


def _placed(
    labels: Sequence[Label], sheet: "_Sheet", origin: complex, letter: float
) -> Iterator[Placed]:
    wishes = [_Wish.of(label, origin, letter) for label in labels]
    for label, wish, near in zip(labels, wishes, sheet.places(wishes, _NEAR_GAPS), strict=True):
        found = sheet.choose(wish, near) or sheet.choose(wish, *sheet.places([wish], _FAR_GAPS))
        if found:
            centre, edge = origin + letter * found.centre, origin + letter * found.edge
            top = centre - 1j * _LINE * letter * (len(label.lines) - 1) / 2
            yield Placed(
                label,
                (centre - wish.half * letter, centre + wish.half * letter),
                tuple((text, top + 1j * _LINE * letter * n) for n, text in enumerate(label.lines)),
                np.array([label.at, edge]) if wish.needs_leader(found) else None,
            )


class _Place(NamedTuple):
    cost: float  # Before the other labels count
    gap: float
    centre: complex
    edge: complex  # Of the box, towards its point


class _Wish(NamedTuple):
    """A label in the sheet's units. `shyness` is the cost of lying on lines."""

    at: complex
    side: complex
    half: complex
    shyness: float

    @classmethod
    def of(cls, label: Label, origin: complex, letter: float) -> "_Wish":
        size = complex(max(map(text_width, label.lines)) + _PADDING, _LINE * len(label.lines))
        # A point's name must stay by its point. A value may go off to a clear place.
        shyness = _INK_COST / (4 if label.grade is None else 1)
        return cls(complex(label.at - origin) / letter, label.side, size / 2, shyness)

    def needs_leader(self, place: _Place) -> bool:
        return bool(self.side) and place.gap > _LEADER_FROM


class _Sheet:
    """What is taken and what is drawn, in letters from the frame's top left corner."""

    def __init__(self, size: complex, curves: Sequence[Array]) -> None:
        self._size = size
        self._taken: list[tuple[complex, complex]] = []  # Centres and half sizes
        self._texts: list[tuple[complex, complex]] = []
        ink = np.zeros((int(size.imag * _CELLS) + 1, int(size.real * _CELLS) + 1), np.uint8)
        paths = (np.column_stack([each.real, each.imag]) * _CELLS for each in curves)
        cv2.polylines(ink, [each.clip(-1e5, 1e5).astype(np.int32) for each in paths], False, (1,))
        self._ink = cv2.integral(ink)

    def take(self, centre: complex, half: complex, *, is_text: bool = True) -> None:
        self._taken.append(box := (complex(centre), complex(half)))
        if is_text:
            self._texts.append(box)

    def places(self, wishes: Sequence[_Wish], gaps: Array) -> Iterator[Iterator[_Place]]:
        """For each wish, the boxes round its point that are on the sheet, cheapest first."""
        at, side, half, shyness = np.array(wishes, complex).reshape(-1, 4, 1).swapaxes(0, 1)
        ways, gaps = np.tile(_WAYS, len(gaps)), np.repeat(gaps, len(_WAYS))
        square = ways / np.maximum(np.abs(ways.real), np.abs(ways.imag))
        edges = at + gaps * ways
        centres = edges + square.real * half.real + 1j * square.imag * half.imag
        off, room = centres - self._size / 2, self._size / 2 - half
        fits = (np.abs(off.real) < room.real) & (np.abs(off.imag) < room.imag)
        inked = self._inked(np.where(fits, centres, 0), half)
        costs = gaps + _TURN_COST * np.abs(ways - side) + shyness.real * inked
        for row, order in enumerate(np.argsort(costs, kind="stable")):
            order = order[fits[row, order]]
            columns = costs[row], gaps, centres[row], edges[row]
            yield map(_Place, *(each[order].tolist() for each in columns))

    def choose(self, wish: _Wish, places: Iterable[_Place]) -> _Place | None:
        """Takes the cheapest that is free. A leader through another label costs more."""
        best, least = None, np.inf
        for place in places:
            if place.cost >= least:
                break
            if not _meets(place.centre, wish.half, self._taken):
                leader = (wish.at + (place.edge - wish.at) * share for share in (0.3, 0.55, 0.8))
                crosses = any(_meets(at, 0j, self._texts) for at in leader)
                if (cost := place.cost + _CROSSING_COST * crosses) < least:
                    best, least = place, cost
        if best:
            self.take(best.centre, wish.half)
            steps = int(best.gap) + 1 if wish.needs_leader(best) else 1
            for step in range(1, steps):
                self.take(wish.at + (best.edge - wish.at) * step / steps, 0j, is_text=False)
        return best

    def _inked(self, centres: Array, half: Array) -> Array:
        """The share of each box that lines run through."""
        ink = self._ink
        (left, top), (right, bottom) = (
            [
                np.round(_CELLS * part).clip(0, most - 1).astype(int)
                for part, most in ((each.real, ink.shape[1]), (each.imag, ink.shape[0]))
            ]
            for each in (centres - half, centres + half)
        )
        cells = ink[bottom, right] - ink[top, right] - ink[bottom, left] + ink[top, left]
        return np.asarray(cells / (4 * _CELLS**2 * half.real * half.imag))


def _meets(centre: complex, half: complex, boxes: Sequence[tuple[complex, complex]]) -> bool:
    x, y, wide, high = centre.real, centre.imag, half.real, half.imag
    return any(
        abs(y - at.imag) < high + its.imag and abs(x - at.real) < wide + its.real
        for at, its in reversed(boxes)
    )
