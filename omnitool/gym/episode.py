"""One task, on one fresh desktop, to one result."""

from hashlib import sha256
from time import monotonic
from typing import Literal

from pydantic import BaseModel

from omnitool import api, wiring
from omnitool.actions import Deed
from omnitool.errors import DesktopError, StorageError
from omnitool.gym import staging
from omnitool.gym.checker import problems, reward
from omnitool.gym.judge import Verdict, judge, shares
from omnitool.gym.suites.parts import DONE
from omnitool.gym.task import Script, Task
from omnitool.runs.reader import read_run
from omnitool.runs.step import Outcome, Run, Totals
from omnitool.settings import Settings, tuned

FORMAT_VERSION = 1
_LATE_SAVE_S = 0.5

Player = Literal["model", "solution", "near-miss", "idle"]
"""The last three need no model. `idle` touches nothing, and says that it is done."""


class Episode(BaseModel, frozen=True):
    task: Task
    attempt: int = 1
    player: Player = "model"
    best_of: int = 1
    tuning: dict[str, float] | None = None
    """In place of the promoted parameters."""
    label: str = ""

    @property
    def key(self) -> str:
        return f"{self.task.name} seed {self.task.seed} try {self.attempt} {self.player} {self.label}".strip()

    def setup(self, settings: Settings) -> str:
        """The same for episodes whose results can stand in for one another."""
        played = settings.model_dump_json(exclude={"run_folder", "desktop", "parser_url", "base_url"})
        return sha256((self.model_dump_json() + played).encode()).hexdigest()[:16]


class Result(BaseModel, frozen=True):
    format_version: int = FORMAT_VERSION
    key: str
    setup: str = ""
    task: str
    suite: str
    seed: int
    attempt: int
    player: Player
    label: str = ""
    instruction: str
    fewest_steps: int | None
    passed: bool = False
    problems: list[str] = []
    reward: float | None = None
    outcome: Outcome = Outcome.ERROR
    answer: str = ""
    actions: int = 0
    """Those that send input."""
    surprises: int = 0
    totals: Totals = Totals()
    run: str = ""
    """Its run folder."""
    rollouts: list[bool] = []
    """With best-of-N, whether each would have passed."""
    verdict: Verdict | None = None

    @property
    def false_start(self) -> bool:
        """The desktop or the provider failed before the agent had a turn, so this says nothing about the agent."""
        return self.outcome is Outcome.ERROR and not self.totals.steps and not self.totals.calls

    @classmethod
    def of(cls, episode: Episode, **fields: object) -> "Result":
        task = episode.task
        about = {"key": episode.key, "task": task.name} | episode.model_dump(include={"attempt", "player", "label"})
        return cls.model_validate(
            about | task.model_dump(include={"suite", "seed", "instruction", "fewest_steps"}) | fields
        )


async def run_episode(episode: Episode, settings: Settings) -> Result:
    """It leaves only a run folder, so it is safe to repeat. A desktop that fails is a result too."""
    try:
        with tuned.using(episode.tuning):
            result = await (_play if episode.best_of == 1 else _best_of)(episode, settings)
    except (DesktopError, StorageError) as error:
        result = Result.of(episode, answer=str(error), problems=[str(error)])
    return result.model_copy(update={"setup": episode.setup(settings)})


async def _best_of(episode: Episode, settings: Settings) -> Result:
    """The judge sees the runs, and never what the checker made of them."""
    began, settings = monotonic(), shares(settings, episode.best_of)
    results = [await _play(episode, settings) for _ in range(episode.best_of)]
    verdict = await judge([read_run(result.run) for result in results], settings)
    winner, usage = results[verdict.winner or 0], sum((result.totals for result in results), verdict.usage)
    totals = Totals(steps=winner.totals.steps, seconds=round(monotonic() - began, 3), **usage.model_dump())
    passes = [result.passed for result in results]
    return winner.model_copy(update={"totals": totals, "rollouts": passes, "verdict": verdict})


async def _play(episode: Episode, settings: Settings) -> Result:
    task = episode.task
    settings = settings.model_copy(update={"lessons": False, "allow": (*settings.allow, *task.allow)})
    async with wiring.throwaway_sandbox(settings) as own:
        places = wiring.sandbox(own).places
        staging.lay_out(task, places)
        before = staging.state_of(places)
        async with wiring.open_desktop(own) as desktop:
            task = await staging.start(task, places, desktop)
            run = await api.run_async(task.instruction, own, script=_script(task, episode.player))
            if problems(task, before, staging.state_of(places), run.outcome):
                await desktop.view.settle(desktop.view.frame(), _LATE_SAVE_S)
            after = staging.state_of(places)
    found = problems(task, before, after, run.outcome)
    judged = {"passed": not found, "problems": found, "reward": reward(after), "instruction": task.instruction}
    return Result.of(episode, **judged, **_course_of(run))


def _script(task: Task, player: Player) -> Script | None:
    return {"model": None, "solution": task.solution, "near-miss": task.near_miss, "idle": [DONE]}[player]


def _course_of(run: Run) -> dict[str, object]:
    tried = [pair for step in run.steps for pair in step.tried]
    return {
        "outcome": run.outcome,
        "answer": run.answer,
        "actions": sum(isinstance(action, Deed) for action, _ in tried),
        "surprises": sum(effect.surprise for _, effect in tried),
        "totals": run.totals,
        "run": str(run.folder),
    }
