"""Times the example routine in the sandbox: whole rows, with finding, reading back and the durable record."""

import asyncio
import csv
import json
import sqlite3
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from benchmarks.routine_campaign import invoices
from examples.invoices.install import install
from omnitool import Settings, routines, wiring
from omnitool.routines.progress import open_progress
from tests.support.invoices import EXAMPLE

ROWS, MANY = 20, 10_000
PUBLISHED_AGENT_S = 3.6


def write_rows(path: Path, count: int) -> list[tuple[str, ...]]:
    rows = [(*row, "yes" if number % 2 else "no") for number, row in enumerate(invoices(count, seed=2))]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("number", "customer", "city", "amount", "paid"), *rows])
    return rows


async def per_action(routine: routines.Routine, folder: Path) -> dict:
    rows, ends = write_rows(folder / "rows.csv", ROWS + 1), []
    async with wiring.throwaway_sandbox(Settings(run_folder=folder)) as settings:
        database, order = install(settings), routines.Order(rows=folder / "rows.csv")
        batch = await routines.play(routine, settings, order, lambda batch: ends.append(perf_counter()))
        with closing(sqlite3.connect(database)) as stored:
            if stored.execute("select number, customer, city, amount from invoices").fetchall() != [
                r[:4] for r in rows
            ]:
                raise SystemExit(f"The database does not hold the rows: {batch.summary()}")
    results = list(batch.results.values())[1:]  # the first waits for the sandbox and the parser to start
    seconds = (ends[-1] - ends[1]) / sum(result.actions for result in results)
    return {
        "seconds_an_action": round(seconds, 3),
        "seconds_an_action_without_reads": round((ends[-1] - ends[1]) / sum(r.actions - 1 for r in results), 3),
        "seconds_a_row": round(median(result.seconds for result in results), 2),
        "times_the_published_agent": round(PUBLISHED_AGENT_S / seconds, 1),
    }


async def continuing(routine: routines.Routine, folder: Path) -> dict:
    """How long the same command takes to find that 10,000 rows are done, results file included."""
    write_rows(folder / "many.csv", MANY)
    order = routines.Order(rows=folder / "many.csv")
    rows = routines.prepare(routine, order).table.rows
    with open_progress(folder / f"many.{routine.name}.progress.jsonl", rows) as progress:
        for row in rows:
            progress.finish(row, routines.RowResult(status="done"))
    began = perf_counter()
    batch = await routines.play(routine, Settings(run_folder=folder), order)
    return {"rows_done": batch.counts["done"], "seconds_to_continue": round(perf_counter() - began, 2)}


def main() -> None:
    routine = routines.load_routine(EXAMPLE / "enter-invoice.yaml")
    with TemporaryDirectory() as folder:
        for measure in (per_action, continuing):
            print(json.dumps(asyncio.run(measure(routine, Path(folder)))), flush=True)


if __name__ == "__main__":
    main()
