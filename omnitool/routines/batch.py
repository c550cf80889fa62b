"""Plays a routine once, or over a file of rows that it continues where it left off."""

import asyncio
import glob
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from omnitool import wiring
from omnitool.errors import InputError, OmnitoolError, quoted
from omnitool.executor.person import Control
from omnitool.fleet import Fleet
from omnitool.models.connect import choose_model
from omnitool.routines.clerk import Clerk, OnProgress
from omnitool.routines.consent import ask_consent
from omnitool.routines.outcome import Cause, RowResult, Stuck
from omnitool.routines.player import Manner
from omnitool.routines.progress import Progress, open_progress
from omnitool.routines.results import Batch
from omnitool.routines.routine import Routine
from omnitool.routines.rows import Row, Table, read_rows
from omnitool.routines.values import problem_with
from omnitool.routines.worker import Brief, work_rows
from omnitool.settings import Settings

_CAUSES: dict[int, Cause] = {3: "needs_person", 4: "error"}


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
    desktops: str | None = None
    ray: str | None = None
    """As for `Fleet.of`. Rows on several desktops end in no fixed order."""
    headings: Mapping[str, str] = field(default_factory=dict)
    """The columns that are not named as their parameters."""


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
    table = read_rows(order.rows, columns, order.sheet, order.encoding, routine.named(order.headings), routine.example)
    kind = order.rows.suffix.lower()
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
    record = order.rows and _beside(order.rows, routine, "progress.jsonl")
    if order.rows and record and not record.exists():
        others = order.rows.parent.glob(f"{glob.escape(order.rows.stem)}.*.progress.jsonl")
        batch.notices += [
            f"Another routine has played these rows ({other.name}); this one starts anew." for other in others
        ]
    with open_progress(record, batch.table.rows, order.restart) as progress:
        rows, clerk = _still_to_play(batch, progress, order), Clerk(batch, progress, order.junit, control, on_progress)
        clerk.write()  # so that a place that cannot be written is known now
        on_progress(batch)
        try:
            if rows:
                with suppress(Stuck):  # the last worker has said why
                    await _play_rows(batch, rows, progress, settings, order, control, clerk)
            is_lasting = batch.halted in ("error", "needs_person") and batch.counts["done"] < len(batch.table.rows)
            if not (is_lasting or batch.counts["pending"]):  # no row was left out for it
                batch.halted, batch.why = None, ""
        except InputError:
            raise
        except OmnitoolError as error:
            batch.halted, batch.why = _CAUSES.get(error.exit_code, "interrupted"), str(error)
        except asyncio.CancelledError:
            batch.halted, batch.why = "interrupted", "It was stopped."
            raise
        finally:
            clerk.try_to_write()
    return batch


def _still_to_play(batch: Batch, progress: Progress, order: Order) -> list[Row]:
    if unknown := {*order.retry, *order.entered} - {row.line for row in batch.table.rows}:
        raise InputError(f"There is no row {min(unknown)}. Rows are numbered as in the results file.")
    for line in (*order.retry, *order.entered):
        progress.settle(line, entered=line in order.entered)
    rows = [row for row in progress.pending() if row.line not in batch.results]
    batch.results |= progress.results
    batch.done_before = {line for line, result in progress.results.items() if result.status == "done"}
    _heed_constants(batch, progress, rows)
    if progress.results:
        batch.notices.append(
            f"Continuing: {batch.counts['done']:,} rows are done already. --restart would play them again."
        )
    return rows


def _heed_constants(batch: Batch, progress: Progress, rows: list[Row]) -> None:
    """A row that was entered with another --set must not pass as entered with this one."""
    earlier = progress.notes.get("constants", {})
    if batch.done_before and earlier and earlier != batch.constants:
        said = f"The rows that are done were played with other --set values: {quoted(earlier)}."
        if not rows and batch.counts["done"] == len(batch.table.rows):
            raise InputError(f"{said} --restart plays them again with these.")
        batch.notices.append(said)
    elif earlier != batch.constants:
        progress.note(constants=batch.constants)


async def _play_rows(
    batch: Batch, rows: list[Row], progress: Progress, settings: Settings, order: Order, control: Control, clerk: Clerk
) -> None:
    if not order.desktops:
        began_on = progress.notes.get("desktop")
        if settings.desktop == "auto" and began_on:
            settings = settings.model_copy(update={"desktop": began_on})
        settings = await asyncio.to_thread(wiring.choose_desktop, settings)
        if began_on not in (None, settings.desktop) and progress.results:
            batch.notices.append(f"This batch began on another desktop, {began_on}.")
        progress.note(desktop=settings.desktop)
    crew = Fleet.of(settings, order.desktops, order.ray)
    consent = await ask_consent(batch.routine, wiring.make_oversight(settings).rules, control, len(rows))
    brief = Brief(
        batch.routine,
        batch.constants,
        consent,
        order.manner,
        progress.untidy,
        progress.notes.get("desktops", {}),
        attended=bool(control.person),
        control=control if len(crew.desktops) == 1 and not order.ray else None,
    )
    await crew.run(partial(work_rows, brief), rows, clerk)


def _beside(rows: Path, routine: Routine, ending: str) -> Path:
    name = re.sub(r"[^\w-]+", "-", routine.name)[:60]
    return rows.with_name(f"{rows.stem}.{name}.{ending}")
