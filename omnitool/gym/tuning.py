"""Evolves the tunable parameters on real episodes. Nothing is in force until it is promoted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import exp
from pathlib import Path
from random import Random
from typing import Literal, NamedTuple, Self

from pydantic import BaseModel, ValidationError

from omnitool.errors import DesktopError, InputError, explain
from omnitool.files import replacing
from omnitool.fleet import Spread
from omnitool.gym.catalogue import Entry
from omnitool.gym.episode import Episode, Result
from omnitool.gym.session import run_session
from omnitool.settings import Settings, tuned

FASTER = 0.97
"""A smaller saving of time is taken for noise."""
_STARTS = 3
_SPREAD = 0.5  # of a parameter's logarithm
_MATCH_SPREAD = 0.3  # of its range


class Score(BaseModel, frozen=True):
    passed: int
    episodes: int
    steps: int
    seconds: float

    @classmethod
    def of(cls, results: Sequence[Result]) -> Self:
        """Only passed episodes are timed, so that failing early saves nothing."""
        passed = [result.totals for result in results if result.passed]
        steps, seconds = sum(totals.steps for totals in passed), round(sum(totals.seconds for totals in passed), 3)
        return cls(passed=len(passed), episodes=len(results), steps=steps, seconds=seconds)

    @property
    def rank(self) -> tuple[int, int, float]:
        return -self.passed, self.steps, self.seconds

    def beats(self, other: "Score") -> bool:
        return self.rank < (*other.rank[:2], other.seconds * FASTER)

    def __str__(self) -> str:
        return f"{self.passed}/{self.episodes} passed in {self.steps} steps and {self.seconds:.1f} s"


class Candidate(BaseModel, frozen=True):
    values: tuned.Values
    score: Score


class Generation(BaseModel, frozen=True):
    seeds: list[int]
    candidates: list[Candidate]
    """The first is the last generation's winner, run again on these seeds."""
    winner: int


class Plan(BaseModel, frozen=True):
    tasks: list[str]
    """As they are named to the gym."""
    model: str | None
    """None if the reference solutions play."""
    seed: int
    seeds: int
    population: int


class History(BaseModel):
    """tuning.json"""

    format_version: Literal[1] = 1
    plan: Plan
    start: tuned.Values
    generations: list[Generation] = []
    trials: list[str] = []
    """What came of each try at promotion."""

    @property
    def best(self) -> dict[str, float]:
        return self.generations[-1].candidates[self.generations[-1].winner].values if self.generations else self.start

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            return cls.model_validate_json((folder / "tuning.json").read_bytes())
        except OSError as error:
            raise InputError(
                f"{folder} is not a folder from `omnitool tune` (tuning.json: {error.strerror})."
            ) from None
        except ValidationError as error:
            raise InputError(f"{folder / 'tuning.json'} cannot be used: {explain(error)}") from None

    def save(self, folder: Path) -> None:
        with replacing(folder / "tuning.json") as draft:
            folder.mkdir(parents=True, exist_ok=True)
            draft.write_text(self.model_dump_json(indent=2), "utf-8")


class Contender(NamedTuple):
    label: str
    values: dict[str, float]


@dataclass(frozen=True)
class Arena:
    entries: Sequence[Entry]
    settings: Settings
    folder: Path
    spread: Spread
    with_model: bool

    async def compare(self, contenders: Sequence[Contender], seeds: Sequence[int]) -> list[list[Result]]:
        """Each one's results, on the same tasks. They take turns, in a shuffled order, to share the machine's load."""
        player: Literal["model", "solution"] = "model" if self.with_model else "solution"
        episodes = [
            Episode(task=task, player=player, tuning=values, label=label)
            for task in (entry.task(seed) for seed in seeds for entry in self.entries)
            for label, values in Random(f"{task.name} {task.seed}").sample(contenders, len(contenders))
        ]
        for _ in range(_STARTS):  # a session runs its false starts again, and nothing else
            results = await run_session(episodes, self.settings, self.folder, self.spread)
            if not (unstarted := [result for result in results if result.false_start]):
                break
        else:
            raise DesktopError(f"{unstarted[0].task} does not start: {unstarted[0].answer}")
        return [[result for result in results if result.label == label] for label, _ in contenders]


async def evolve(arena: Arena, plan: Plan, generations: int, say: Callable[[str], None]) -> History:
    """Goes on from the folder's history, if it has one."""
    begun = (arena.folder / "tuning.json").exists()
    history = History.read(arena.folder) if begun else History(plan=plan, start=tuned.current())
    if history.plan != plan:
        raise InputError(f"{arena.folder} was tuned with other tasks or options. Name a new folder with --out.")
    history.save(arena.folder)
    for number in range(len(history.generations) + 1, generations + 1):
        random, first = Random(f"{plan.seed} {number}"), plan.seed + (number - 1) * plan.seeds
        # New seeds for each generation, so that a lucky winner has to win again.
        seeds = list(range(first, first + plan.seeds))
        pool = [history.best, *(mutate(history.best, random, arena.with_model) for _ in range(plan.population))]
        contenders = [Contender(f"candidate {number}.{index}", values) for index, values in enumerate(pool)]
        scores = [Score.of(results) for results in await arena.compare(contenders, seeds)]
        best = min(range(len(pool)), key=lambda index: scores[index].rank)
        winner = best if scores[best].beats(scores[0]) else 0
        candidates = [Candidate(values=values, score=score) for values, score in zip(pool, scores, strict=True)]
        history.generations.append(Generation(seeds=seeds, candidates=candidates, winner=winner))
        history.save(arena.folder)
        gain = f"{scores[winner]} with {differences(pool[0], pool[winner])}" if winner else "none did better"
        say(f"Generation {number}: {scores[0]}; {gain}")
    return history


def mutate(values: dict[str, float], random: Random, with_model: bool) -> dict[str, float]:
    free = [name for name, parameter in tuned.PARAMETERS.items() if with_model or not parameter.for_the_model]
    child = dict(values)
    for name in random.sample(free, random.randint(2, 4)):
        parameter = tuned.PARAMETERS[name]
        value = values.get(name, parameter.default)
        if name.endswith("_s"):
            value *= exp(random.gauss(0, _SPREAD))
        else:
            value += random.gauss(0, _MATCH_SPREAD * (parameter.high - parameter.low))
        child[name] = parameter.clamp(round(value, 3))
    return child


def differences(old: dict[str, float], new: dict[str, float]) -> str:
    changed = [f"{name} {old[name]:g} to {value:g}" for name, value in new.items() if old.get(name, value) != value]
    return ", ".join(changed) or "no change"
