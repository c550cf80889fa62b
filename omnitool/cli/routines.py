"""The commands for routines: learn and play."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from omnitool.cli import options
from omnitool.cli.fleet import Desktops, Ray
from omnitool.cli.models import MODEL
from omnitool.errors import InputError, OmnitoolError, one_line

if TYPE_CHECKING:
    from omnitool.routines import Batch, Routine
    from omnitool.settings import Settings

commands = typer.Typer()
_LISTED = 20
Lines = list[int] | None
Texts = list[str] | None


@commands.command()
@options.taking(options.PARSER, options.RUN_FOLDER, {"allow": options.GUARDS["allow"]})
def learn(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="RUN")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The routine's file.")] = Path("routine.yaml"),
    verify: Annotated[
        bool | None,
        typer.Option("--verify/--no-verify", help="Play it from a clean start. Default: if the desktop can be reset."),
    ] = None,
    reset: Annotated[str | None, typer.Option(metavar="COMMAND", help="Puts the desktop back to its start.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
) -> None:
    """Turn a good run into a routine that plays with no model."""
    from omnitool import routines
    from omnitool.cli.terminal import terminal_control
    from omnitool.runs.reader import read_run
    from omnitool.settings import Settings

    if output.exists() and not force and (output.is_dir() or output.stat().st_size):
        raise InputError(f"{output} exists, and may hold your edits. Give another name, or --force.")
    recorded = read_run(folder).settings
    kept = (
        "desktop",
        "keyboard",
        "guest_url",
        "sandbox_internet",
        "allow_code",
        "secret",
        "allow",
        "confirm",
        "forbid",
    )
    routine = options.run_until_stopped(routines.learn(folder, options.settings_from(context), output.stem))
    routines.save_routine(routine, output)
    print(f"{output}: {len(routine.steps)} steps. Parameters: {one_line(', '.join(routine.params)) or 'none'}.")

    async def proof() -> str:
        settings = Settings.resumed({name: recorded[name] for name in kept if name in recorded}, options.given(context))
        return await routines.prove(routine, settings, reset, terminal_control())

    try:
        problem = "--no-verify was given." if verify is False else options.run_until_stopped(proof())
    except OmnitoolError as error:
        if verify or reset:
            raise
        problem = str(error)
    if not problem:
        routines.save_routine(routine.model_copy(update={"verified": True}), output)
    print(f"Not verified: {one_line(problem)}" if problem else "Verified from a clean start.")
    raise typer.Exit(1 if problem and (verify or (reset and verify is None)) else 0)


@commands.command()
@options.taking(options.DESKTOP, MODEL, options.PARSER, options.RUN_FOLDER, options.GUARDS)
def play(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="ROUTINE.yaml")],
    values: Annotated[list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Repeatable.")] = None,
    rows: Annotated[Path | None, typer.Option(help="A CSV or xlsx file. The same command continues it.")] = None,
    column: Annotated[
        list[str] | None, typer.Option(metavar="NAME=HEADING", help="A parameter's column, if it has another name.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="Which sheet, if several fit.")] = None,
    encoding: Annotated[str | None, typer.Option(help="Of a CSV file that is not Unicode or Windows-1252.")] = None,
    results: Annotated[Path | None, typer.Option(help="A .csv or .xlsx file. Default: beside the rows.")] = None,
    junit: Annotated[Path | None, typer.Option(help="Write a JUnit XML report.")] = None,
    retry: Annotated[Lines, typer.Option(metavar="ROW", help='A "check this" row is not there: play it.')] = None,
    entered: Annotated[Lines, typer.Option(metavar="ROW", help='A "check this" row is there: count it done.')] = None,
    expect: Annotated[Texts, typer.Option(help="Text that must show after each row. Repeatable.")] = None,
    expect_not: Annotated[Texts, typer.Option(help="Text that must not. Repeatable.")] = None,
    restart: Annotated[bool, typer.Option("--restart", help="Play all rows again, also those that are done.")] = False,
    timeout: Annotated[float, typer.Option(min=0.1, max=3600, help="Seconds to wait for a target.")] = 10,
    repair: Annotated[bool, typer.Option("--repair/--no-repair", help="Let --model deal with surprises.")] = True,
    max_repairs: Annotated[int, typer.Option(min=0, help="In one command.")] = 10,
    desktops: Desktops = None,
    ray: Ray = None,
    as_json: options.Json = False,
) -> None:
    """Play a routine with no model: once, or for each row of a file."""
    from omnitool import routines
    from omnitool.cli.terminal import terminal_control
    from omnitool.settings import Settings

    # The desktop is not chosen here, since a batch that is continued goes back to its own.
    routine, settings = routines.load_routine(file), Settings.load(**options.given(context))
    routine = routine.expecting(expect or (), expect_not or ())
    manner = routines.Manner(timeout, max_repairs if repair else 0)
    order = routines.Order(
        _pairs("--set", values or []),
        rows,
        sheet,
        encoding,
        results,
        junit,
        restart,
        retry or (),
        entered or (),
        manner,
        desktops,
        ray,
        _pairs("--column", column or []),
    )

    async def attended() -> "Batch":
        with _progress(shown=bool(rows) and not as_json) as show:
            return await routines.play(routine, settings, order, show, control=terminal_control())

    try:
        batch = options.run_until_stopped(attended())
    except typer.Abort:
        print("Stopped." + " The same command continues." * bool(rows and not restart), file=sys.stderr)
        raise
    if settings.dry_run:
        print("\n".join(map(one_line, _rehearsal(batch, routine, settings))))
        raise typer.Exit(1 if batch.results else 0)
    print(json.dumps(batch.summary()) if as_json else "\n".join(map(one_line, _ending(batch, bool(rows)))))
    if batch.halted:
        print(f"Error: {one_line(batch.why)}", file=sys.stderr)
    elif junit and batch.table.rows and len(batch.done_before) == len(batch.table.rows):
        raise InputError("Nothing was tested, since an earlier command has done every row. Add --restart.")
    raise typer.Exit(batch.exit_code)


def _pairs(option: str, texts: list[str]) -> dict[str, str]:
    if bad := [text for text in texts if "=" not in text]:
        raise InputError(f"{option} takes NAME=VALUE, not {bad[0][:60]!r}.")
    return {name.strip(): value for name, _, value in (text.partition("=") for text in texts)}


@contextmanager
def _progress(shown: bool) -> Iterator[Callable[["Batch"], None]]:
    """One line that is drawn again after each row, so that a question to the person can stand below it."""
    from time import monotonic

    from rich.console import Console
    from rich.progress_bar import ProgressBar

    console, said, ends = Console(stderr=True, highlight=False), set[str](), list[float]()

    def show(batch: "Batch") -> None:
        counts, result = batch.counts, batch.results[batch.latest.line] if batch.latest else None
        news = [*batch.notices, *(result.repairs if result else ())]
        if shown:
            news += _troubles(batch, [batch.latest.line] if batch.latest else list(batch.results)[:5000])[:_LISTED]
        if console.is_terminal:
            console.file.write("\r\x1b[K")
        for line in (line for line in news if line not in said):
            said.add(line)
            print(one_line(line), file=sys.stderr, flush=True)
        ends.append(monotonic())
        total, pace = len(batch.table.rows), (ends[-1] - ends[-10:][0]) / max(len(ends[-10:]) - 1, 1)
        minutes = round(pace * counts["pending"] / 60)
        words = f"{counts['done']:,} of {total:,} rows done" + f", about {minutes} min left" * bool(minutes)
        if shown and console.is_terminal:
            console.print(
                ProgressBar(total, total - counts["pending"], width=30), f" {words} ", end="" if batch.latest else "\n"
            )
        elif shown and (len(ends) <= 11 or len(ends) % 10 == 1) and not (result and result.status != "done"):
            print(words, file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if shown and console.is_terminal:
            print(file=sys.stderr)


def _troubles(batch: "Batch", lines: list[int]) -> list[str]:
    troubled = ((line, batch.results[line]) for line in lines if batch.results[line].status != "done")
    return [f"Row {line}: " * bool(line) + "failed: " * (r.status == "failed") + r.detail for line, r in troubled]


def _ending(batch: "Batch", has_rows: bool) -> list[str]:
    counts, results = batch.counts, batch.results.values()
    lines = [] if has_rows else [f"{name} = {value}" for result in results for name, value in result.values.items()]
    lines += _troubles(batch, sorted(batch.results))[:_LISTED]
    lines += [notice for notice in batch.notices if notice.startswith("Cannot")]
    lines += [
        f"{what}: {path}" for what, path in (("Run folder", batch.folder), ("Results", batch.results_file)) if path
    ]
    if batch.edited:
        lines.append(f"To keep the repairs, look at {batch.edited} and copy it over the routine.")
    if has_rows and counts["check"]:
        lines.append('Look in the program for each "check this" row, then add --entered ROW or --retry ROW.')
    tally = ", ".join(f"{number:,} {name.replace('check', 'to check')}" for name, number in counts.items() if number)
    ending = tally if has_rows else "done" if counts["done"] else "not done"
    return [*lines, f"{ending}; {sum(result.model_calls for result in results)} model calls"]


def _rehearsal(batch: "Batch", routine: "Routine", settings: "Settings") -> list[str]:
    from omnitool import wiring
    from omnitool.routines.consent import risky_moves

    risky = risky_moves(routine, wiring.make_oversight(settings).rules)
    rows = [row for row in batch.table.rows if row.line not in batch.results]
    return [
        *batch.notices,
        *(f"Row {row.line}: {json.dumps(batch.constants | row.values, ensure_ascii=False)}" for row in rows[:_LISTED]),
        *_troubles(batch, sorted(batch.results))[:_LISTED],
        *(f"{move}: {judged.tier}: {judged.reason}" for move, judged in risky.items()),
        f"Dry run: nothing was sent. {len(rows):,} of {len(batch.table.rows):,} rows can be played.",
    ]
