"""Times Stop, from the cancellation to a run that has ended and is on disk, on a Tk form in Xvnc."""

import asyncio
import json
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import Any

import omnitool
from tests.support.model_server import HANG, ModelServer, act
from tests.support.runs import run_on
from tests.support.x11 import Form, Xvnc

ROUNDS = 10
X, Y = Form.PAD


async def time_stop(form: Form, model: ModelServer, reply: Any, under_way: Callable[[], bool], folder: str) -> float:
    form.log.clear()
    model.requests.clear()
    running = asyncio.create_task(run_on(form, model, reply, run_folder=folder))
    while not under_way():
        await asyncio.sleep(0.005)
    start = time.perf_counter()
    running.cancel()
    with suppress(asyncio.CancelledError):
        await running
    seconds = time.perf_counter() - start
    await asyncio.sleep(0.2)
    run = omnitool.read_run(max(Path(folder).iterdir(), key=lambda path: path.stat().st_mtime))
    if run.outcome != "stopped" or not (run.folder / "final.png").exists():
        raise SystemExit(f"The run is not on disk as stopped: {run.outcome}, {run.answer}")
    if len(form.details("ButtonPress", "KeyPress")) != len(form.details("ButtonRelease", "KeyRelease")):
        raise SystemExit(f"Something was left held: {form.events}")
    return seconds


def main() -> None:
    model = ModelServer()
    with Xvnc(size="1920x1080") as server, tempfile.TemporaryDirectory() as folder:
        form = Form(server)
        drag = act({"action": "drag", "target": [X - 80, Y], "to": [X + 80, Y], "hold": "shift"})
        cases: dict[str, tuple[Any, Callable[[], bool]]] = {
            "model call": (HANG, lambda: bool(model.requests)),
            "drag": (drag, lambda: any(entry["event"] == "ButtonPress" for entry in form.log)),
        }
        for name, (reply, under_way) in cases.items():
            times = [asyncio.run(time_stop(form, model, reply, under_way, folder)) for _ in range(ROUNDS)]
            print(name, json.dumps({"median_seconds": round(median(times), 3), "worst_seconds": round(max(times), 3)}))
    model.close()


if __name__ == "__main__":
    main()
