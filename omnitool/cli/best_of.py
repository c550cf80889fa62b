"""`omnitool run --best-of`."""

import json
import sys
from typing import TYPE_CHECKING

from omnitool.errors import one_line

if TYPE_CHECKING:
    from omnitool.runs.step import Run
    from omnitool.settings import Settings


async def run_best_of(
    task: str, settings: "Settings", count: int, desktops: int, ray: str | None, as_json: bool
) -> "Run":
    """Prints how it goes, and returns the run that stands for the whole."""
    from omnitool.cli.terminal import terminal_control
    from omnitool.gym.best_of import best_of
    from omnitool.runs.reader import read_run

    def say(line: str) -> None:
        print(one_line(line), file=sys.stderr if as_json else sys.stdout, flush=True)

    result = await best_of(task, settings, count, person=terminal_control().person, desktops=desktops, ray=ray, say=say)
    run, usage = read_run(result.run), result.usage
    say(f"In all: {usage.calls} model calls, {usage.cost_in_words}")
    if as_json:
        facts = {"folder": str(run.folder), "best_of": result.model_dump(mode="json")}
        print(json.dumps(run.model_dump(mode="json") | facts))
    else:
        say(f"Run folder: {run.folder}")
    return run
