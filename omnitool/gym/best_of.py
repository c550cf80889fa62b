"""Behavior Best-of-N: several rollouts from one start, a narrator, a judge, and the winner's state for the user."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing
from pathlib import Path

from pydantic import BaseModel

from omnitool import wiring
from omnitool.errors import DesktopError
from omnitool.executor.person import Person
from omnitool.files import write_whole
from omnitool.gym import outside
from omnitool.gym.judge import Verdict, judge, shares
from omnitool.gym.rollouts import copies_of
from omnitool.models.base import Usage
from omnitool.models.connect import choose_model
from omnitool.runs.reader import read_run
from omnitool.runs.step import Outcome
from omnitool.settings import Settings


class BestOf(BaseModel, frozen=True):
    """best_of.json, in the folder of the run that it names."""

    format_version: int = 1
    run: Path
    """The winner's; if there is none, the last rollout's."""
    rollouts: list[Path]
    verdict: Verdict
    adopted: bool
    """Whether the desktop now has the winner's state. If not, it is as it was."""
    usage: Usage
    """Of all rollouts and the judging."""


async def best_of(
    task: str,
    settings: Settings,
    count: int,
    *,
    person: Person | None = None,
    desktops: int = 1,
    ray: str | None = None,
    say: Callable[[str], None] = lambda line: None,
) -> BestOf:
    settings = await asyncio.to_thread(wiring.choose_desktop, shares(settings, count))
    outside.refuse_settings(settings)
    # A lesson from one rollout would make the next one like it.
    settings = (await asyncio.to_thread(choose_model, settings)).model_copy(update={"lessons": False})
    with wiring.hold_desktop(settings):
        async with copies_of(settings, outside.Gate(person), desktops, ray, say) as copies:
            rolled, runs = [], []
            async with aclosing(copies.roll(task, count)) as coming:
                async for rollout in coming:
                    rolled.append(rollout)
                    runs.append(run := read_run(rollout.run))
                    say(f"Rollout {len(runs)} of {count}: {run.outcome} in {len(run.steps)} steps ({run.folder})")
                    if len(runs) == 1 and run.outcome is Outcome.ERROR and not (run.steps or run.totals.calls):
                        raise DesktopError(run.answer)  # the others would not start either
            verdict = await judge(runs, settings)
            index = len(runs) - 1 if verdict.winner is None else verdict.winner
            say(verdict.reason if verdict.winner is None else f"Rollout {index + 1} wins. {verdict.reason}")
            adopted = runs[index].outcome is Outcome.DONE and verdict.winner is not None
            for line in (await copies.adopt(rolled[index]) if adopted else "The desktop is as it was.").splitlines():
                say(line)
    folders, usage = [run.folder for run in runs], sum((run.totals for run in runs), verdict.usage)
    result = BestOf(run=folders[index], rollouts=folders, verdict=verdict, adopted=adopted, usage=usage)
    write_whole(result.run / "best_of.json", result.model_dump_json(indent=2).encode())
    return result
