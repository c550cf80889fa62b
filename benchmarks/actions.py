"""Times a click and 21 typed characters, from the call to the settled screen, on a Tk form in Xvnc.

The baseline does what OmniTool's executor does, less its HTTP hop and its screenshot: a fresh Python process with
PyAutoGUI for each command, and a pause of 0.7 s after it.
"""

import asyncio
import json
import os
import subprocess
import sys
import time
from statistics import median

import omnitool
from omnitool import wiring
from omnitool.actions import Action, Click, Type
from omnitool.executor.executor import Executor
from tests.support.x11 import Form, Xvnc

ROUNDS = 15
BASELINE_ROUNDS = 3
TEXT = "Invoice 00123 for May"
OMNITOOL_PAUSE_S = 0.7


def time_baseline(display: str, calls: list[str]) -> float:
    environment = os.environ | {"DISPLAY": display, "XAUTHORITY": os.devnull}
    start = time.perf_counter()
    for call in calls:
        command = [sys.executable, "-c", f"import pyautogui; pyautogui.{call}"]
        subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
        time.sleep(OMNITOOL_PAUSE_S)
    return time.perf_counter() - start


async def time_ours(form: Form) -> tuple[dict[str, float], list[tuple[int, int]]]:
    settings = omnitool.Settings(desktop=form.url)
    async with omnitool.open_desktop(settings) as desktop:
        executor = Executor(desktop, wiring.make_parser(settings))

        async def timed(action: Action) -> float:
            start = time.perf_counter()
            (effect,) = [effect async for effect in executor.run([action])]
            if not effect.changed:
                raise SystemExit(f"The form did not react to {effect}")
            return time.perf_counter() - start

        elements = (await executor.look()).screen.elements
        button = next(element.box.centre for element in elements if element.text == "Count")
        field = next(element.box.centre for element in elements if element.role == "field")
        times: dict[str, list[float]] = {"click": [], "type": [], "overwrite": []}
        for _ in range(ROUNDS):
            times["click"].append(await timed(Click(target=button)))
            await timed(Type(target=field, text=TEXT.upper(), overwrite=True))
            times["overwrite"].append(await timed(Type(text=TEXT, overwrite=True)))
            await timed(Type(text="", overwrite=True))
            times["type"].append(await timed(Type(text=TEXT)))
    if form.events != ["Count"] * ROUNDS or form.tell("read")["Name"] != TEXT:
        raise SystemExit("The form did not get exactly what was sent")
    return {name: median(values) for name, values in times.items()}, [button, field]


def main() -> None:
    with Xvnc(size="1920x1080") as server:
        ours, (button, field) = asyncio.run(time_ours(Form(server)))
        calls = {
            "click": [f"moveTo{button}", "click()"],
            "type": [f"moveTo{field}", "click()", f"typewrite({TEXT!r}, interval=0.012)", "press('enter')"],
        }
        calls["overwrite"] = calls["type"]
        for name, seconds in ours.items():
            baseline = median(time_baseline(server.display, calls[name]) for _ in range(BASELINE_ROUNDS))
            figures = {"seconds": seconds, "baseline_seconds": baseline, "speedup": baseline / seconds}
            print(name, json.dumps({key: round(value, 3) for key, value in figures.items()}))


if __name__ == "__main__":
    main()
