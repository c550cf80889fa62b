"""Times statistics and the search for lessons on many runs and on one long one, against opening each with read_run.

python -m benchmarks.history
"""

import json
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from time import perf_counter

from omnitool.actions import Click, Done
from omnitool.runs.lessons import keep_lesson, lessons_for
from omnitool.runs.reader import read_run
from omnitool.runs.stats import collect_stats, run_folders
from omnitool.runs.step import Effect, Outcome, Step
from omnitool.runs.writer import RunWriter
from omnitool.screen import Box, Element, Word
from omnitool.settings import Settings

BOX = Box(11, 13, 97, 31)
ELEMENTS = [Element("button", BOX, "Save as", (Word("Save", BOX), Word("as", BOX))).to_wire(Box(0, 0, 1920, 1080))] * 80


def fill(folder: Path, runs: int, steps: int) -> None:
    writer = RunWriter.create("Export the invoices as PDF", Settings(run_folder=folder))
    actions, effects = [Click(target="Save as"), Done(lesson="Use the menu")], [Effect(action="", result="")] * 2
    for number in range(steps):
        writer.end_step(Step(number=number + 1, actions=actions, effects=effects, elements=ELEMENTS))
    writer.finish(Outcome.DONE, "")
    keep_lesson(writer.run)
    for copy in range(runs - 1):
        shutil.copytree(writer.run.folder, f"{writer.run.folder}_{copy}", copy_function=_link)


def _link(source: str, copy: str) -> None:
    Path(copy).hardlink_to(source)


def timed(work: Callable[[Path], object], folder: Path) -> float:
    start = perf_counter()
    work(folder)
    return round(perf_counter() - start, 3)


def main() -> None:
    works: dict[str, Callable[[Path], object]] = {
        "stats_seconds": collect_stats,
        "lessons_seconds": lambda folder: lessons_for("Export an invoice as PDF", folder),
        "read_run_seconds": lambda folder: sum(len(read_run(run).steps) for run in run_folders(folder)),
    }
    for runs, steps in ((2000, 8), (1, 500)):
        with tempfile.TemporaryDirectory() as name:
            fill(Path(name), runs, steps)
            print(json.dumps({"runs": runs, "steps": steps} | {key: timed(works[key], Path(name)) for key in works}))


if __name__ == "__main__":
    main()
