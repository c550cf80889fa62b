"""Proves checkers on real desktops: the solution passes, and an untouched desktop and a near miss do not."""

from collections.abc import Sequence

from omnitool.gym.episode import Episode, Player, Result
from omnitool.gym.suites import miniwob
from omnitool.gym.task import Task
from omnitool.runs.step import Outcome


def episodes(tasks: Sequence[Task]) -> list[Episode]:
    return [Episode(task=task, player=player) for task in tasks for player in _players(task)]


def flaw(result: Result) -> str:
    """Empty if the result is as it should be. A script that broke off proves nothing, whatever the checker said."""
    if result.surprises or result.outcome not in (Outcome.DONE, Outcome.FAILED):
        return f"the script broke off: {result.answer}"
    if result.player == "solution":
        return "; ".join(result.problems)
    return "the checker passed it" * result.passed


def _players(task: Task) -> list[Player]:
    has: dict[Player, object] = {"solution": task.solution, "near-miss": task.near_miss, "idle": True}
    return [player for player, script in has.items() if script or miniwob.has_solution(task)]
