"""Which tasks are held out. Nothing in the test split shares a task with the training split."""

import re
import unicodedata
from collections.abc import Iterable

from xxhash import xxh3_64_intdigest

_VALUE = re.compile(r"""\d+|"[^"]*"|“[^”]*”|(?<!\w)'[^']*'(?!\w)""")


def family(task: str) -> str:
    """The same for tasks that differ only in case, punctuation, numbers and quoted values."""
    return " ".join(re.findall(r"\w+", _VALUE.sub(" ", unicodedata.normalize("NFKC", task).casefold())))


def held_out(families: Iterable[str], share: float, seed: int) -> set[str]:
    """By a hash, so that a task stays on its side as runs are added, unless a side would be empty."""
    rank = {name: xxh3_64_intdigest(f"{seed} {name}".encode(errors="replace")) / 2**64 for name in families}
    count = sum(value < share for value in rank.values())
    return set(sorted(rank, key=rank.__getitem__)[: max(min(max(count, share > 0), len(rank) - 1), 0)])
