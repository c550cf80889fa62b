"""How alike two tasks are, by their words."""

import re
import unicodedata

_FILLERS = """a an the and or then to of in on at into for from with as by it its this that is be my me please
der die das den dem des ein eine einen einem einer und oder dann zu zum zur von vom im auf an am mit als für aus es
sie ihn ist bitte unter"""
_FILLER_SIGNS = "[的了请把将在和并里中个一到为]"
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_STEM = 5  # letters: "speichere" and "speichern", "invoice" and "invoices"
_LENGTH_READ = 400


def terms(task: str) -> frozenset[str]:
    """The stems of its words, without numbers and fillers. A script without spaces gives pairs of signs."""
    text = unicodedata.normalize("NFKC", task[:_LENGTH_READ]).casefold()
    text = re.sub(_FILLER_SIGNS, " ", text)
    fillers = _FILLERS.split()
    words = [word for word in re.findall(rf"[^\W\d_{_UNSPACED}]{{2,}}", text) if word not in fillers]
    runs = re.findall(f"[{_UNSPACED}]+", text)
    pairs = [run[start : start + 2] for run in runs for start in range(max(len(run) - 1, 1))]
    return frozenset([*(word.removesuffix("s")[:_STEM] for word in words), *pairs])


def likeness(one: frozenset[str], other: frozenset[str]) -> float:
    """From 0 to 1. One shared word, such as "open", makes no likeness unless it is all that there is."""
    shared = len(one & other)
    return 2 * shared / (len(one) + len(other)) if shared > 1 or (shared and one == other) else 0
