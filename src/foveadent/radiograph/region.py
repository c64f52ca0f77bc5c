"""The part of the mouth that an intraoral film is said to show, as dentists write it."""

import re

from foveadent.errors import InputError

_ARCHES = (*range(18, 10, -1), *range(21, 29)), (*range(48, 40, -1), *range(31, 39))
_QUADRANTS = {
    "upper maxilla maxillary": {1, 2},
    "lower mandible mandibular": {3, 4},
    "right r": {1, 4},
    "left l": {2, 3},
    "ur q1": {1},
    "ul q2": {2},
    "ll q3": {3},
    "lr q4": {4},
}
_PLACES = {
    "anterior front": {1, 2, 3},
    "incisor": {1, 2},
    "central": {1},
    "lateral": {2},
    "canine cuspid": {3},
    "premolar bicuspid": {4, 5},
    "molar": {6, 7, 8},
    "wisdom": {8},
    "posterior back bitewing bw": {4, 5, 6, 7, 8},
}
_ORDINALS = "first", "second", "third"
_FILLERS = {"tooth", "teeth", "region", "permanent", "periapical", "pa", "and", "side", "fdi"}
_EXAMPLES = "Write FDI numbers, such as 36 or 34-37, or words, such as lower left molars."


class RegionError(InputError):
    code = "bad-region"


def parse_region(text: str) -> frozenset[int]:
    """The FDI numbers meant by 36, 34-37, "14 15 46", "upper right molars" or "left bitewing".

    A milk tooth stands for its successor.
    """
    plain = re.sub(r"\b(?:quadrant|q) ?([1-4])\b", r"q\1", text.casefold())
    plain = re.sub(r"\b([1-8])\.([1-8])\b|(?<=\d\d)\.0\b", r"\1\2", plain)
    parts = re.findall(r"\d+(?: ?(?:-|\N{EN DASH}|to) ?\d+)?|[^\W_]+", plain)
    words = [each for each in parts if not each[0].isdecimal() and each not in _FILLERS]
    runs = [_run(each, text) for each in parts if each[0].isdecimal()]
    named = _named(words, text)
    teeth = frozenset().union(*runs) if runs else named
    if not (words or runs) or not teeth & named:
        raise _unknown(text)
    return teeth


def _run(numbers: str, text: str) -> set[int]:
    ends = [int(each[:3]) for each in re.findall(r"\d+", numbers)]
    ends = [each - 40 if each > 50 and each % 10 <= 5 else each for each in ends]
    for arch in _ARCHES:
        if set(ends) <= set(arch):
            return set(arch[min(map(arch.index, ends)) : max(map(arch.index, ends)) + 1])
    raise _unknown(text)


def _named(words: list[str], text: str) -> frozenset[int]:
    quadrants, kinds, is_milk = {1, 2, 3, 4}, list[set[int]](), "deciduous" in words
    for before, word in zip(["", *words], words, strict=False):
        if where := _meaning(word, _QUADRANTS):
            quadrants &= where
        elif places := _meaning(word.removesuffix("s"), _PLACES):
            places = {4, 5} if is_milk and word == "molar" else places
            nth = sorted(places)[_ORDINALS.index(before) :][:1] if before in _ORDINALS else places
            kinds.append(set(nth))
        elif word not in (*_ORDINALS, "deciduous"):
            raise _unknown(text)
    # "Molar bitewing" narrows, and "premolars and molars" adds.
    shared = set(range(1, 9)).intersection(*kinds) or set().union(*kinds)
    return frozenset(10 * quadrant + place for quadrant in quadrants for place in shared)


def _meaning(word: str, meanings: dict[str, set[int]]) -> set[int] | None:
    return next((meaning for words, meaning in meanings.items() if word in words.split()), None)


def _unknown(text: str) -> RegionError:
    return RegionError(f"{text[:40]!r} is no region of the mouth.", remedy=_EXAMPLES)
