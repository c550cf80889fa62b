"""Whole words, whatever their case and accents, and as a reader of pixels gets them wrong."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from rapidfuzz.distance import Levenshtein

UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
"""Scripts that are written without spaces, and so have no word edges."""
_LETTER = f"[^\\W{UNSPACED}]"
_LOOK_ALIKE = str.maketrans("i1|!05vc", "llllosye")
_SURE_LENGTH = 6


@lru_cache(maxsize=8192)
def fold(text: str) -> str:
    """Lower case, with no accents or apostrophes, and one space for each run of other signs."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    bare = re.sub("[\u0300-\u036f'’‘`´]|&(?=\\w)", "", letters).replace("刪", "删").replace("別", "别")
    spaced = " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", bare).casefold()))
    return re.sub(f"(?<=[{UNSPACED}]) (?=[{UNSPACED}])", "", spaced)


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def is_unspaced(text: str) -> bool:
    return re.search(f"[{UNSPACED}]", text) is not None


def length_in_words(text: str) -> int:
    folded = fold(text)
    return len(re.findall(f"[{UNSPACED}]{{1,2}}|{_LETTER}+", folded))


def any_of(phrases: Iterable[str]) -> re.Pattern[str]:
    """Finds these, as whole words, in folded text. The longest comes first."""
    folded = sorted({fold(phrase) for phrase in phrases} - {""}, key=lambda phrase: (-len(phrase), phrase))
    spaced = "|".join(re.escape(phrase) for phrase in folded if not is_unspaced(phrase))
    unspaced = [re.escape(phrase) for phrase in folded if is_unspaced(phrase)]
    return re.compile("|".join([f"(?<!{_LETTER})(?:{spaced})(?!{_LETTER})"] * bool(spaced) + unspaced) or "(?!)")


def says(text: str, phrase: str) -> bool:
    """Whether a user's word or phrase stands whole in the text."""
    wanted, folded = fold(phrase), fold(text)
    if not wanted:
        return bool(phrase.strip()) and phrase.strip() in text  # a sign, such as €
    if is_unspaced(wanted):
        return wanted in folded
    body = " ?".join(_either_look(char, wanted) for char in wanted.replace(" ", ""))
    found = re.finditer(f"(?<!{_LETTER}){body}(?!{_LETTER})", folded)
    # A space may have been lost anywhere, but only a label that is nothing else may have gained one.
    return any(match[0].count(" ") <= wanted.count(" ") or match[0] == folded for match in found)


def _either_look(char: str, word: str) -> str:
    alike = {"i": "[il1]", "l": "[il1]", "o": "[o0]"}
    return alike[char] if char in alike and len(word) > 2 else re.escape(char)


@lru_cache(maxsize=8192)
def _shape(word: str) -> str:
    return word.replace(" ", "").replace("rn", "m").translate(_LOOK_ALIKE)


def reads_as(seen: str, word: str) -> bool:
    """Whether folded text may be that word misread: by look-alikes or spaces, or a long one by any one letter."""
    seen, word = _shape(seen), _shape(word)
    if len(word) < _SURE_LENGTH or seen.startswith(word):  # "deleted" is another word
        return seen == word
    return Levenshtein.distance(seen, word, score_cutoff=1) <= 1
