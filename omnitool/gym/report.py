"""Sums results up, by task, by suite and in all."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from math import sqrt
from pathlib import Path
from statistics import fmean

from pydantic import BaseModel

from omnitool.files import replacing, write_whole
from omnitool.gym.episode import Result
from omnitool.models.base import Usage
from omnitool.runs.step import Outcome

_Z = 1.96


class Row(BaseModel, frozen=True):
    """Steps, calls, tokens, cost and seconds are means for one episode."""

    name: str
    episodes: int
    passed: int
    success: float
    interval: tuple[float, float]
    """Wilson's, at 95%. Tries of one task are not independent, so with several it is too narrow."""
    all_of_k: float
    """The share of seeded tasks that were passed at every try."""
    errors: int
    steps: float
    step_ratio: float | None
    """Steps taken over the fewest, in the passed episodes whose fewest is known."""
    actions: float
    calls: float
    tokens: float | None
    cost: float | None
    seconds: float
    reward: float | None
    any_rollout: float | None
    """With best-of-N, the success that a perfect judge would have had."""


class Report(BaseModel, frozen=True):
    format_version: int = 1
    model: str | None
    k: int
    tasks: list[Row]
    suites: list[Row]
    total: Row


def summarise(results: Sequence[Result], model: str | None) -> Report:
    tasks, suites = (
        [_row(name, group) for name, group in _grouped(results, key).items()]
        for key in (lambda result: result.task, lambda result: result.suite)
    )
    k = max(result.attempt for result in results)
    return Report(model=model, k=k, tasks=tasks, suites=suites, total=_row("all", results))


def save(report: Report, folder: Path) -> None:
    from omnitool.gym.plot import plot

    write_whole(folder / "report.json", report.model_dump_json(indent=2).encode())
    with replacing(folder / "plot.png") as draft:
        plot(report).save(draft, "PNG")


def as_text(report: Report) -> str:
    def shown(value: float | None, form: str) -> str:
        return "-" if value is None else format(value, form)

    def cells(row: Row) -> list[str]:
        numbers = [shown(row.step_ratio, ".2f"), f"{row.calls:.1f}", shown(row.tokens, ",.0f"), f"{row.seconds:.1f}"]
        return [row.name, f"{row.passed}/{row.episodes}", f"{row.all_of_k:.0%}", f"{row.steps:.1f}", *numbers]

    total = report.total
    table = [["", "passed", f"all of {report.k}", "steps", "x fewest", "calls", "tokens", "seconds"]]
    table += map(cells, [*report.tasks, *(report.suites if len(report.suites) > 1 else []), total])
    width = max(len(name) for name, *_ in table)
    lines = [name.ljust(width) + "".join(cell.rjust(10) for cell in rest) for name, *rest in table]
    lines.append(f"Success: {total.success:.0%} (95% interval {total.interval[0]:.0%} to {total.interval[1]:.0%})")
    if total.any_rollout is not None:
        lines.append(f"With a perfect judge: {total.any_rollout:.0%}")
    if total.errors:
        lines.append(f"Episodes that ended with an error: {total.errors}")
    return "\n".join(lines)


def _grouped(results: Sequence[Result], key: Callable[[Result], str]) -> dict[str, list[Result]]:
    groups = defaultdict(list)
    for result in results:
        groups[key(result)].append(result)
    return groups


def _row(name: str, results: Sequence[Result]) -> Row:
    size, passed = len(results), [result for result in results if result.passed]
    tries = _grouped(results, lambda result: f"{result.task} {result.seed}").values()
    known = [(result.totals.steps, result.fewest_steps) for result in passed if result.fewest_steps]
    usage = sum((result.totals for result in results), Usage())
    tokens = (
        None if usage.input_tokens is None or usage.output_tokens is None else usage.input_tokens + usage.output_tokens
    )
    rewards = [result.reward for result in results if result.reward is not None]
    rollouts = [any(result.rollouts) for result in results if result.rollouts]
    return Row(
        name=name,
        episodes=size,
        passed=len(passed),
        success=len(passed) / size,
        interval=_wilson(len(passed), size),
        all_of_k=fmean(all(result.passed for result in group) for group in tries),
        errors=sum(result.outcome is Outcome.ERROR for result in results),
        steps=fmean(result.totals.steps for result in results),
        step_ratio=sum(steps for steps, _ in known) / sum(fewest for _, fewest in known) if known else None,
        actions=fmean(result.actions for result in results),
        calls=usage.calls / size,
        tokens=tokens and tokens / size,
        cost=usage.cost and usage.cost / size,
        seconds=fmean(result.totals.seconds for result in results),
        reward=fmean(rewards) if rewards else None,
        any_rollout=fmean(rollouts) if rollouts else None,
    )


def _wilson(passed: int, size: int) -> tuple[float, float]:
    centre, spread = passed + _Z**2 / 2, _Z * sqrt(passed * (size - passed) / size + _Z**2 / 4)
    return max(0, (centre - spread) / (size + _Z**2)), min(1, (centre + spread) / (size + _Z**2))
