"""The ways in which annotation tools count characters, turned into code points."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import product

import regex

type Counting = dict[str, int]
"""Patterns whose matches count as that many characters, whatever their length."""

CODE_POINTS: Counting = {}
UTF16: Counting = {"[\U00010000-\U0010ffff]": 2}
GRAPHEMES: Counting = {r"\X": 1}

# Line ends and accents that were changed after annotating, and a byte-order mark that was counted.
_LINE_ENDS: tuple[Counting, ...] = ({}, {r"\r\n": 1}, {r"(?<!\r)\n": 2})
_ACCENTS: tuple[Counting, ...] = ({}, {r"\p{M}": 0})
_MARKS: tuple[Counting, ...] = ({}, {r"\A": 1})

ANY = [a | b | c | d for a, b, c, d in product(_ACCENTS, _MARKS, _LINE_ENDS, (CODE_POINTS, UTF16))]
"""The countings that a span's quoted text can choose between, the likeliest first."""


def to_code_points(text: str, counting: Counting) -> Callable[[int], int]:
    return _shifter([(end + shift, -shift) for end, shift in _shifts(text, counting)])


def from_code_points(text: str, counting: Counting) -> Callable[[int], int]:
    return _shifter(list(_shifts(text, counting)))


def _shifter(steps: list[tuple[int, int]]) -> Callable[[int], int]:
    starts, shifts = [start for start, _ in steps], [0, *(shift for _, shift in steps)]
    return lambda offset: offset + shifts[bisect_right(starts, offset)]


def _shifts(text: str, counting: Counting) -> Iterator[tuple[int, int]]:
    """Each place in the text from which the counting is further off, and by how much in all."""
    if not counting:
        return
    widths, shift = list(counting.values()), 0
    for match in regex.finditer("|".join(f"({pattern})" for pattern in counting), text):
        if change := widths[match.lastindex - 1] - len(match[0]):
            shift += change
            yield match.end(), shift
