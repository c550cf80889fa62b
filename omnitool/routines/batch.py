"""Plays a routine once, or over a file of rows that it continues where it left off."""

import asyncio
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from time import monotonic

from omnitool import wiring
from omnitool.errors import InputError, NeedsPerson, OmnitoolError
from omnitool.executor.person import Control
from omnitool.models.connect import choose_model
from omnitool.routines.consent import ask_consent
from omnitool.routines.files import save_routine
from omnitool.routines.outcome import RowResult
from omnitool.routines.player import Manner, Player, open_player
from omnitool.routines.progress import Progress, open_progress
from omnitool.routines.results import Batch, write_junit, write_results
from omnitool.routines.routine import Routine
from omnitool.routines.rows import Row, Table, read_rows
from omnitool.routines.template import names_in
from omnitool.routines.values import problem_with
from omnitool.settings import Settings

FAILURES_IN_A_ROW = 3
_RESULTS_EVERY_S = 15
_BOOT_WAIT_S = 2
OnProgress = Callable[[Batch], None]


@dataclass(frozen=True)
class Order:
    """What to play a routine with."""

    values: Mapping[str, str] = field(default_factory=dict)
    """With `rows`, these are the same in every row."""
    rows: Path | None = None
    sheet: str | None = None
    encoding: str | None = None
    results: Path | None = None
    """Default: beside the rows."""
    junit: Path | None = None
    restart: bool = False
    """Forget which rows are done."""
    retry: Sequence[int] = ()
    """Rows marked "check this" that a person has found not to be entered."""
    entered: Sequence[int] = ()
    """And those found to be."""
    manner: Manner = field(default_factory=Manner)


def prepare(routine: Routine, order: Order) -> Batch:
    """Read and check all that can be without a desktop. Raises InputError."""
    given = routine.named(order.values) if order.values or order.rows else dict(routine.example)
    columns = [name for name in routine.params if name not in given]
    if problem := problem_with(routine, dict.fromkeys(columns, "1") | given):
        raise InputError(f"A value cannot be used: {problem}.")
    if not order.rows:
        if columns:
            raise InputError(
                f"The routine needs a value for {', '.join(columns)}. Give --set {columns[0]}=... or --rows."
            )
        return Batch(routine, Table(tuple(given), (Row(0, {}, tuple(given.values())),)), given, order.results)
    if not columns:
        raise InputError("The routine has no parameter left for the rows to fill, so every row would do the same.")
    table, kind = read_rows(order.rows, columns, order.sheet, order.encoding), order.rows.suffix.lower()
    results = order.results or _beside(order.rows, routine, "results.xlsx" if kind == ".xlsx" else "results.csv")
    if order.rows.resolve() in [path.resolve() for path in (results, order.junit) if path]:
        raise InputError(f"The results would overwrite {order.rows} itself.")
    batch = Batch(routine, table, given, results, notices=list(table.notices))
    for row in table.rows:
        if problem := row.problem or problem_with(routine, given | row.values):
            batch.results[row.line] = RowResult(status="failed", cause="bad_value", detail=problem)
    return batch


async def play(
    routine: Routine,
    settings: Settings,
    order: Order | None = None,
    on_progress: OnProgress = lambda batch: None,
    *,
    control: Control | None = None,
) -> Batch:
    """Unusable input raises InputError before anything is sent. Any other ending is in the Batch.

    `on_progress` is called at the start and after each row. Cancelling stops at once, and the results are written.
    """
    order, control = order or Order(), control or Control()
    batch = await asyncio.to_thread(prepare, routine, order)
    if missing := [n for n in routine.secrets if n not in wiring.make_oversight(settings).secrets.by_name]:
        raise InputError(f"The routine types a secret. Put it in ${missing[0]}, and give --secret {missing[0]}.")
    if settings.model and order.manner.repairs:
        settings = await asyncio.to_thread(choose_model, settings)
    if settings.dry_run:
        return batch
    with ExitStack() as stack:
        record = order.rows and _beside(order.rows, routine, "progress.jsonl")
        progress = stack.enter_context(open_progress(record, batch.table.rows, order.restart))
        rows = _still_to_play(batch, progress, order)
        _write_files(batch, order)  # so that a place that cannot be written is known now
        on_progress(batch)
        try:
            if rows:
                await _play_rows(batch, rows, progress, settings, order, control, on_progress)
        except InputError:
            raise
        except OmnitoolError as error:
            batch.halted = (
                "needs_person" if isinstance(error, NeedsPerson) else "error" if error.exit_code == 4 else "interrupted"
            )
            batch.why = str(error)
        except asyncio.CancelledError:
            batch.halted, batch.why = "interrupted", "It was stopped."
            raise
        finally:
            batch.results |= progress.results
            _try_to_write_files(batch, order)
    return batch


def _still_to_play(batch: Batch, progress: Progress, order: Order) -> list[Row]:
    if unknown := {*order.retry, *order.entered} - {row.line for row in batch.table.rows}:
        raise InputError(f"There is no row {min(unknown)}. Rows are numbered as in the results file.")
    for line in (*order.retry, *order.entered):
        progress.settle(line, entered=line in order.entered)
    rows = [row for row in progress.pending() if row.line not in batch.results]
    batch.results |= progress.results
    if progress.results:
        batch.notices.append(
            f"Continuing: {batch.counts['done']:,} rows are done already. --restart would play them again."
        )
    return rows


async def _play_rows(
    batch: Batch,
    rows: list[Row],
    progress: Progress,
    settings: Settings,
    order: Order,
    control: Control,
    on_progress: OnProgress,
) -> None:
    if settings.desktop == "auto" and (recorded := progress.notes.get("desktop")):
        settings = settings.model_copy(update={"desktop": recorded})
    settings = await asyncio.to_thread(wiring.choose_desktop, settings)
    consent = await ask_consent(batch.routine, wiring.make_oversight(settings).rules, control, len(rows))
    async with open_player(batch.routine, settings, control, consent, order.manner) as player:
        batch.folder = player.stage.trail.writer.run.folder
        player.untidy, player.stage.lookout.unwelcome = progress.untidy, progress.notes.get("popup", "")
        failures, written = 0, monotonic()
        for row in rows:
            await _note_desktop(batch, progress, player, settings, first=row is rows[0])
            progress.claim(row)
            result = await player.play(batch.constants | row.values, partial(_committing, progress, row), row.line)
            progress.finish(row, result)
            progress.note(popup=player.stage.lookout.unwelcome)
            batch.results[row.line], batch.latest = result, row
            if result.repairs and player.mender.edited is not batch.routine:
                batch.edited = batch.folder / "repaired.yaml"
                save_routine(player.mender.edited, batch.edited)
            on_progress(batch)
            failures = 0 if result.status == "done" else failures + 1
            if _stops_all(batch.routine, result) or (failures >= FAILURES_IN_A_ROW and row is not rows[-1]):
                batch.halted = result.cause
                batch.why = result.detail if failures < FAILURES_IN_A_ROW else f"{failures} rows in a row went wrong."
                return
            if monotonic() - written > _RESULTS_EVERY_S:
                await asyncio.to_thread(_try_to_write_files, batch, order)
                written = monotonic()


def _stops_all(routine: Routine, result: RowResult) -> bool:
    """Whether the next row would fare no better."""
    first = str(getattr(routine.steps[0].do, "target", ""))
    cannot_begin = result.cause == "not_found" and not result.actions and not names_in(first)
    return cannot_begin or result.cause in ("popup", "needs_person", "error")


async def _committing(progress: Progress, row: Row, possible: bool) -> None:
    progress.committing(row, possible)


async def _note_desktop(batch: Batch, progress: Progress, player: Player, settings: Settings, first: bool) -> None:
    """Only a guest helper can tell of a restart, and it may start later than its desktop."""
    if first and progress.notes.get("desktop", settings.desktop) != settings.desktop:
        batch.notices.append(f"This batch began on another desktop, {progress.notes['desktop']}.")
        progress.note(boot="")
    progress.note(desktop=settings.desktop)
    sight = player.stage.executor.eyes.last
    about, guest = sight and sight.helper, player.stage.executor.desktop.guest
    if first and guest and progress.notes.get("boot"):
        with suppress(TimeoutError, OmnitoolError):
            async with asyncio.timeout(_BOOT_WAIT_S):
                while not await guest.alive():
                    await asyncio.sleep(0.05)
                about = await guest.about()
    if about:
        if progress.notes.get("boot", "") not in ("", about.boot):
            batch.notices.append("The desktop has restarted since this batch began, so unsaved work may be gone.")
        progress.note(boot=about.boot)


def _beside(rows: Path, routine: Routine, ending: str) -> Path:
    name = re.sub(r"[^\w-]+", "-", routine.name)[:60]
    return rows.with_name(f"{rows.stem}.{name}.{ending}")


def _write_files(batch: Batch, order: Order) -> None:
    if order.junit:
        write_junit(batch, order.junit)
    if batch.results_file:
        write_results(batch, batch.results_file)


def _try_to_write_files(batch: Batch, order: Order) -> None:
    try:
        _write_files(batch, order)
    except InputError as error:  # a spreadsheet program may have the file open
        if (notice := f"{error}. The same command writes it again.") not in batch.notices:
            batch.notices.append(notice)
