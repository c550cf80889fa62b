"""From a recogniser's best guess at each column to text."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Reading(NamedTuple):
    text: str
    sureness: tuple[float, ...]
    """The likelihood of each character."""
    positions: tuple[float, ...]
    """Where each character is, as a share of the line's width."""

    def word_spans(self) -> list[tuple[int, int, float, float]]:
        """For each word, its slice of the text and of the line's width. Words meet halfway between their letters."""
        words = [match.span() for match in re.finditer(r"\S+", self.text)]
        gaps = [(self.positions[end - 1] + self.positions[start]) / 2 for (_, end), (start, _) in pairwise(words)]
        return [(*word, *edges) for word, edges in zip(words, pairwise([0, *gaps, 1]), strict=False)]


def decode(best: NDArray[Any], likelihood: NDArray[Any], alphabet: Sequence[str]) -> Reading:
    """Class 0 is the blank that stands between characters; a run of one class is one character."""
    runs = np.flatnonzero(np.diff(best, prepend=-1))
    shown = best[runs] != 0
    if not shown.any():
        return Reading("", (), ())
    starts, sureness = runs[shown].tolist(), np.maximum.reduceat(likelihood, runs)[shown].tolist()
    found = [
        (char, sure, (start + 0.5) / len(best))
        for start, sure, index in zip(starts, sureness, best[starts].tolist(), strict=True)
        for char in alphabet[index]
    ]
    characters, likelihoods, positions = zip(*found, strict=True)
    return Reading("".join(characters), likelihoods, positions)
