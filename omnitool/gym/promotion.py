"""Puts tuned values in force, if they gain on seeds that the tuning never saw; and takes that back."""

import secrets
from collections.abc import Sequence
from datetime import datetime
from math import ceil, comb

from omnitool.errors import InputError
from omnitool.gym.episode import Result
from omnitool.gym.tuning import Arena, Contender, History, Score, differences
from omnitool.settings import tuned

PAIRS = 30
_FIRST_UNSEEN = 2**40  # far past any seed that can be asked for
_CHANCE = 0.05


async def promote(arena: Arena, history: History, pairs: int = PAIRS) -> tuple[bool, str]:
    """Whether the best values are now in force, and the evidence."""
    present = tuned.current()
    with tuned.using(history.best):
        best = tuned.current()
    if best == present:
        raise InputError(f"There is nothing to promote: the best values in {arena.folder} are in force already.")
    first = _FIRST_UNSEEN + secrets.randbelow(_FIRST_UNSEEN)
    seeds = range(first, first + ceil(pairs / len(arena.entries)))
    # Counted before it is run, so that breaking off a try that goes badly is no way round the rising bar.
    history.trials.append("broken off")
    history.save(arena.folder)
    old, new = await arena.compare([Contender("in force", present), Contender("tuned", best)], seeds)
    gains, evidence = weigh(old, new, _CHANCE / len(history.trials))
    history.trials[-1] = f"{'promoted' if gains else 'refused'}: {evidence}"
    history.save(arena.folder)
    if gains:
        now = datetime.now().astimezone().isoformat(timespec="seconds")
        origin = {"generation": len(history.generations), "folder": str(arena.folder.absolute())}
        promotion = tuned.Promotion.model_validate({"values": best, "promoted": now, "evidence": evidence} | origin)
        tuned.store([*tuned.promotions(), promotion])
    return gains, evidence


def weigh(old: Sequence[Result], new: Sequence[Result], allowed_chance: float) -> tuple[bool, str]:
    """The new values must do better in all, and in more pairs of episodes than luck explains (a sign test)."""
    ranks = [(Score.of([before]).rank, Score.of([after]).rank) for before, after in zip(old, new, strict=True)]
    wins, decided = sum(after < before for before, after in ranks), sum(after != before for before, after in ranks)
    chance = sum(comb(decided, count) for count in range(wins, decided + 1)) / 2**decided
    before, after = Score.of(old), Score.of(new)
    evidence = f"On unseen seeds, {after}, against {before}; better in {wins} of {decided} pairs (p = {chance:.2g})."
    return after.beats(before) and chance <= allowed_chance, evidence


def undo() -> str:
    """Says what has changed."""
    if not (history := tuned.promotions()):
        raise InputError("There is no promotion to undo: the defaults are in force.")
    before = tuned.current()
    tuned.store(history[:-1])
    return differences(before, tuned.current())
