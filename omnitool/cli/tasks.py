"""The commands that do tasks: run and resume."""

import json
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from omnitool.cli import options
from omnitool.cli.best_of import run_best_of
from omnitool.cli.fleet import Ray
from omnitool.cli.gym_options import BestOf, Sandboxes
from omnitool.cli.models import MODEL
from omnitool.errors import InputError, one_line

if TYPE_CHECKING:
    from omnitool.runs.step import Run
    from omnitool.settings import Settings

commands = typer.Typer()
TASK = (options.DESKTOP, MODEL, options.PARSER, options.RUN_FOLDER, options.BUDGETS, options.CHECKS, options.GUARDS)
_HOW_SURE = {
    "verified": "Verified by the text on the final screen.",
    "judged": "Verified by a model that judged the final screen.",
    "claimed": "Not verified: this is the agent's own word.",
}


@commands.command()
@options.taking(*TASK)
def run(
    context: typer.Context,
    task: str,
    best_of: BestOf = 1,
    desktops: Sandboxes = 1,
    ray: Ray = None,
    as_json: options.Json = False,
) -> None:
    """Do a task and leave a run folder."""
    from omnitool import api
    from omnitool.cli.terminal import terminal_control

    settings = options.settings_from(context)
    if best_of > 1:
        best = options.run_until_stopped(run_best_of(task, settings, best_of, desktops, ray, as_json))
        if not as_json:
            print("\n".join(map(one_line, _ending(best, resumable=False))))
        _exit_with(best)
    if ray or desktops > 1:
        raise InputError("One run has one desktop. --desktops and --ray go with --best-of.")

    async def attended() -> "Run":
        return await api.run_async(task, settings, _Reporter(as_json), control=terminal_control())

    _exit_with(options.run_until_stopped(attended()))


@commands.command()
@options.taking(*TASK)
def resume(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="RUN")],
    message: Annotated[str, typer.Option(help="An answer to the agent's question, or more to do.")] = "",
    as_json: options.Json = False,
) -> None:
    """Go on with an unfinished run, on its desktop and with its settings."""
    from omnitool import api
    from omnitool.cli.terminal import terminal_control
    from omnitool.settings import Settings

    if not folder.exists():  # it may be a name, as `stats` and the UI show it
        named = Settings.load(run_folder=context.params["run_folder"]).run_folder / folder
        folder = named if named.exists() else folder

    async def attended() -> "Run":
        control = terminal_control()
        control.tell(message)
        return await api.resume_async(folder, options.given(context), _Reporter(as_json), control=control)

    _exit_with(options.run_until_stopped(attended()))


def _exit_with(run: "Run") -> None:
    assert run.outcome
    raise typer.Exit(run.outcome.exit_code)


class _Reporter:
    def __init__(self, as_json: bool) -> None:
        self._as_json, self._started = as_json, False
        self._notices = 0

    def __call__(self, run: "Run") -> None:
        for notice in run.notices[self._notices :] if self._started else ():
            print(notice, file=sys.stderr if self._as_json else sys.stdout)
        if run.outcome == "error":
            print(f"Error: {run.answer}", file=sys.stderr)
        if self._as_json and run.outcome:
            print(json.dumps(run.model_dump(mode="json") | {"folder": str(run.folder)}))
        elif not self._as_json:
            lines = _ending(run) if run.outcome else _latest_step(run) if self._started else _opening(run)
            print("\n".join(" " * line.startswith(" ") * 2 + one_line(line) for line in lines), flush=True)
        self._started, self._notices = True, len(run.notices)


def _opening(run: "Run") -> list[str]:
    from omnitool.settings import Settings

    return [*where(Settings.resumed(run.settings, {})), f"Model: {run.settings['model']}", f"Run folder: {run.folder}"]


def _latest_step(run: "Run") -> list[str]:
    step = run.steps[-1]
    results = [*map(str, step.effects), *(f"check: {check.reason}" for check in step.checks)]
    return [f"Step {step.number}  {step.reasoning}", *(f"  - {result}" for result in results)]


def _ending(run: "Run", resumable: bool = True) -> list[str]:
    totals = run.totals
    lines = [f"{name} = {reading.value}" for name, reading in run.values.items()]
    lines.append(f"{totals.steps} steps, {totals.calls} model calls, {totals.seconds:.1f} s, {totals.cost_in_words}")
    if run.verification:
        lines.append(_HOW_SURE[run.verification])
    if resumable and not run.finished:
        how = ", run this in a terminal" * (run.outcome == "needs_user")
        lines.append(f"To go on{how}: omnitool resume {shlex.quote(str(run.folder))}")
    return [*lines, "error" if run.outcome == "error" else f"{run.outcome}: {run.answer}"]


def where(settings: "Settings") -> list[str]:
    from omnitool import wiring

    if settings.desktop.partition(":")[0] == "sandbox":
        return [f"The sandbox's home: {wiring.sandbox(settings).places.home}"]
    return [f"Desktop: {settings.desktop}"] * settings.desktop.startswith("omnibox")
