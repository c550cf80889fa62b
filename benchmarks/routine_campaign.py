"""Learns one invoice entry from a run, then plays 200 rows through `omnitool play` while things go wrong.

The player is killed with SIGKILL in row 87, the window is moved in row 100, and a pop-up takes the focus in row 120.
The program's own data is the judge. The model, which only the pop-up should need, is scripted.

    python -m benchmarks.routine_campaign invoices|calc [ROWS] [SEED]
"""

import asyncio
import csv
import json
import random
import subprocess
import sys
import time
from collections import Counter
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import openpyxl

import omnitool
from tests.support.commands import OMNITOOL
from tests.support.invoices import REMINDER, Invoices, open_desk
from tests.support.model_server import ModelServer, act, click, done, expect, key, write
from tests.support.x11 import wait_for

NAMES = [
    "O'Brien",
    "Müller",
    "D'Angelo",
    "Jäger",
    "Großmann",
    "Zoë Köhler",
    "L'Écuyer",
    "Öztürk",
    "Lindqvist",
    "Illing",
]
FIRMS = ["GmbH", "& Söhne", "Ltd", "& Co.", "AB", "S.à r.l.", "Bäckerei", "Import/Export"]
CITIES = ["Köln", "Zürich", "Cork", "Malmö", "L'Aquila", "Düsseldorf", "Besançon", "St. John's", "Gießen", "Lille"]
EXAMPLE = ("00001", "First & Co.", "Bonn", "10.00")


def invoices(count: int, seed: int) -> list[tuple[str, ...]]:
    pick = random.Random(seed)
    return [
        (
            f"{number:05}",
            f"{pick.choice(NAMES)} {pick.choice(FIRMS)}",
            pick.choice(CITIES),
            f"{pick.uniform(1, 9999):.2f}",
        )
        for number in range(2, count + 2)
    ]


def script(url: str, *batches: list[dict]) -> omnitool.Run:
    actions = [omnitool.parse_actions(json.dumps(batch)) for batch in (*batches, [done()])]
    run = asyncio.run(omnitool.run_async("Enter an invoice", omnitool.Settings(desktop=url), script=actions))
    if run.outcome != "done":
        raise SystemExit(f"{run.outcome}: {run.answer}")
    return run


class Ours:
    title, commit = "^Invoices$", "Save"
    captions = ("Invoice number", "Customer", "City", "Amount")

    def __init__(self, desk, folder: Path) -> None:
        self._program = Invoices(desk, folder / "invoices.sqlite")

    def data(self) -> list[tuple[str, ...]]:
        return [row[:4] for row in self._program.rows]


class Calc:
    """LibreOffice Calc's Data Form, over a sheet whose columns are formatted as text."""

    title, commit = "^Data Form$", "New"
    captions = ("Invoice number", "Customer", "City", "Amount")

    def __init__(self, desk, folder: Path) -> None:
        self._desk, self._file, book = desk, folder / "ledger.xlsx", openpyxl.Workbook()
        for row in (self.captions, ("00000", "Opening", "None", "0.00")):
            book.active.append(row)
        for column in "ABCD":
            book.active.column_dimensions[column].number_format = book.active[f"{column}2"].number_format = "@"
        book.save(self._file)
        profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
        desk.xvnc.launch("soffice", profile, "--norestore", "--nologo", str(self._file))
        wait_for(lambda: desk.window("ledger.xlsx"), 180)
        script(
            desk.url,
            [expect("Opening", seconds=60)],
            [click("Data"), click("Form...")],
            [expect("Restore", seconds=30)],
        )
        script(desk.url, [click("New")])

    def data(self) -> list[tuple[str, ...]]:
        saved = self._file.stat().st_mtime
        script(self._desk.url, [click("Close")], [{"action": "wait", "seconds": 2}], [key("ctrl+s")])
        while self._file.stat().st_mtime == saved:  # it may ask whether to keep the format
            time.sleep(2)
            self._desk.xdotool("key", "Return")
        time.sleep(3)
        rows = list(openpyxl.load_workbook(self._file).active.iter_rows(min_row=3, max_col=4, values_only=True))
        self._desk.xdotool("key", "ctrl+q")
        return [row for row in rows if any(row)]


def campaign(program, desk, folder: Path, count: int, seed: int) -> dict:
    steps = [write(value, target=caption) for caption, value in zip(program.captions, EXAMPLE, strict=True)]
    run = script(desk.url, [*steps, click(program.commit)])
    subprocess.run([*OMNITOOL, "learn", str(run.folder), "-o", str(folder / "invoice.yaml")], check=True)
    rows, pick = invoices(count, seed), random.Random(seed)
    with (folder / "rows.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=";").writerows([["Invoices for May"], [], program.captions, *rows])
    record, model = folder / "rows.invoice.progress.jsonl", ModelServer()
    model.replies = [
        lambda prompt: act(click("Later")) if f'"{REMINDER}"' in prompt.rpartition("\n0 ")[2] else act(done())
    ] * 40
    command = [*OMNITOOL, "play", str(folder / "invoice.yaml"), "--rows", str(folder / "rows.csv"), "--json"]
    command += ["--desktop", desk.url, *model.flags]

    def reach(share: float) -> None:
        """Until some moment within that row."""
        number = f'"{rows[round(share * count) - 1][0]}"'
        wait_for(lambda: player.poll() is not None or (record.exists() and number in record.read_text()), 3600)
        time.sleep(pick.uniform(0, 1.5))

    began = time.monotonic()
    player = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    reach(87 / 200)
    player.kill()
    player.wait()
    with (folder / "summary.json").open("w") as output:
        player = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output)
        reach(100 / 200)
        desk.move(program.title, 260, 190)
        reach(120 / 200)
        popup = desk.popup(place="+380+250")
        player.wait()
    first_pass = json.loads((folder / "summary.json").read_text())
    # A row that failed was not committed, so the same command tries it again.
    summary = json.loads(subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE).stdout)
    seconds = time.monotonic() - began
    model.close()
    stored, results = Counter(program.data()) - Counter([EXAMPLE]), summary["rows"]
    said_done = {rows[result["row"] - 4] for result in results if result["status"] == "done"}
    return {
        "rows": count,
        "stored": sum(row in stored for row in rows),
        "duplicates": sum(stored.values()) - len({row[0] for row in stored}),
        "wrong": [row for row in stored if row not in rows],
        "said_done_but_missing": len(said_done - set(stored)),
        "failed_at_first": [result["detail"] for result in first_pass["rows"] if result["status"] == "failed"],
        "not_done": [result["detail"] for result in results if result["status"] != "done"],
        "pending": summary["pending"],
        "rows_with_no_model_call": sum(not result["model_calls"] for result in results),
        "popup_closed_by": "nobody" if popup.poll() is None else "the agent" if model.requests else "stray input",
        "model_calls": len(model.requests),
        "actions_a_row": round(sum(result["actions"] for result in results) / len(results), 2),
        "seconds": round(seconds),
        "run_folders_megabytes": round(sum(f.stat().st_size for f in Path("tmp/outputs").rglob("*")) / 1e6, 1),
    }


def main() -> None:
    name, count, seed = (*sys.argv[1:], *("invoices", "200", "1")[len(sys.argv) - 1 :])
    with TemporaryDirectory() as folder, chdir(folder), open_desk("1280x800") as desk:
        program = {"invoices": Ours, "calc": Calc}[name](desk, Path(folder))
        print(name, json.dumps(campaign(program, desk, Path(folder), int(count), int(seed)), ensure_ascii=False))


if __name__ == "__main__":
    main()
