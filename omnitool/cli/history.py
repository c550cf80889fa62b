"""The commands about earlier runs."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from omnitool.cli import options
from omnitool.errors import InputError, one_line

if TYPE_CHECKING:
    from omnitool.runs.stats import ModelUse, Stats

commands = typer.Typer()
_DAYS_SHOWN, _DAMAGED_SHOWN = 14, 10


@commands.command()
@options.taking(options.RUN_FOLDER)
def stats(context: typer.Context, as_json: options.Json = False) -> None:
    """Sum up earlier runs: outcomes, latency, model use and guard blocks."""
    from omnitool.runs.stats import collect_stats

    folder = options.settings_from(context).run_folder
    if "run_folder" in options.given(context) and not folder.exists():
        raise InputError(f"There is no folder {folder}.")
    found = collect_stats(folder)
    if as_json:
        print(json.dumps(found.model_dump(mode="json")))
    else:
        print("\n".join(_report(found)) if found.runs else f"There are no runs in {folder}.")


@commands.command()
@options.taking(options.RUN_FOLDER)
def lessons(
    context: typer.Context,
    task: Annotated[str | None, typer.Option(help="Only those that a run of this task would be offered.")] = None,
    delete: Annotated[list[str] | None, typer.Option(metavar="RUN", help="Delete this run's. Repeatable.")] = None,
    delete_all: Annotated[bool, typer.Option("--delete-all", help="Delete every lesson. The runs stay.")] = False,
    as_json: options.Json = False,
) -> None:
    """List or delete the lessons of earlier runs."""
    from omnitool.runs.lessons import delete_lessons, list_lessons

    folder = options.settings_from(context).run_folder
    if sum((task is not None, bool(delete), delete_all)) > 1:
        raise InputError("Give only one of --task, --delete and --delete-all.")
    if delete or delete_all:
        count = delete_lessons(folder, delete or None)
        print(json.dumps({"deleted": count}) if as_json else f"Lessons deleted: {count}")
        return
    found = list_lessons(folder, task)
    if as_json:
        print(json.dumps([{"run": lesson.folder.name} | lesson.model_dump(mode="json") for lesson in found]))
    else:
        listing = "\n".join(f"{one_line(lesson.folder.name)}  {lesson}" for lesson in found)
        print(listing or f"There are no {'such ' * bool(task)}lessons in {folder}.")


def _report(found: "Stats") -> Iterator[str]:
    yield f"Runs: {found.runs:,}, with {found.steps:,} steps"
    yield f"Outcomes: {_counts(found.outcomes)}"
    yield f"Of those done: {_counts(found.verification)}"
    yield f"Guards: {_counts(found.guards)}"
    yield from _table(
        ("Seconds", "count", "p50", "p90", "p99", "max"),
        [(stage, t.count, *(f"{s:.2f}" for s in (t.p50, t.p90, t.p99, t.max))) for stage, t in found.latency.items()],
    )
    uses = [*found.models.items(), ("all", found.total)]
    yield from _table(
        ("Model", "runs", "done", "calls", "tokens in", "tokens out", "cost"),
        [(name, u.runs, u.done, u.calls, u.input_tokens, u.output_tokens, _cost(u)) for name, u in uses],
    )
    days = list(found.days.items())[-_DAYS_SHOWN:]
    yield from _table(("Day", "runs", "done"), [(day, sum(runs.values()), runs.get("done", 0)) for day, runs in days])
    if found.damaged:
        yield f"\nDamaged, and counted as far as they can be read: {len(found.damaged)}"
        yield from (f"  {one_line(name)}: {why}" for name, why in list(found.damaged.items())[:_DAMAGED_SHOWN])


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {one_line(name)}" for name, count in counts.items()) or "none"


def _cost(use: "ModelUse") -> str:
    if use.cost is None:
        return f"${use.known_cost:,.4f} + unknown" if use.known_cost else "unknown"
    return f"${use.cost:,.4f}"


def _table(heading: Sequence[str], rows: Sequence[Sequence[str | int | None]]) -> Iterator[str]:
    texts = [
        ["unknown" if cell is None else one_line(cell) if isinstance(cell, str) else f"{cell:,}" for cell in row]
        for row in (heading, *rows)
    ]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    yield ""
    for name, *cells in texts:
        yield "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
