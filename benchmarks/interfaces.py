"""Times a look and a click through each interface, on a Tk form in Xvnc at 1080p and at 4K. Medians, in seconds.

The baseline is Python's own call in a warm process, so a ratio is what the interface adds.
"""

import asyncio
import json
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable
from statistics import median

from mcp import Client, StdioServerParameters

from tests.support.commands import OMNITOOL
from tests.support.model_server import click
from tests.support.runs import executor_on, play
from tests.support.x11 import Form, Xvnc

ROUNDS = 7
CLICK = click("Count")
Call = Callable[[], Awaitable[object]]


async def timed(call: Call) -> float:
    seconds = []
    for _ in range(ROUNDS):
        await asyncio.sleep(0.4)  # so that a look does not wait for the last click to settle
        start = time.perf_counter()
        await call()
        seconds.append(time.perf_counter() - start)
    return median(seconds)


def command(*words: str) -> Call:
    return lambda: asyncio.to_thread(subprocess.run, [*OMNITOOL, *words], check=True, capture_output=True)


async def measure(form: Form, parser_url: str) -> dict[str, tuple[float, float]]:
    times = {}
    async with executor_on(form) as executor:
        times["Python"] = await timed(executor.look), await timed(lambda: play(executor, CLICK))
    async with executor_on(form, parser_url=parser_url) as executor:
        times["Python, parser over HTTP"] = await timed(executor.look), await timed(lambda: play(executor, CLICK))
    desktop = "--desktop", form.url
    async with Client(StdioServerParameters(command=OMNITOOL[0], args=[*OMNITOOL[1:], "mcp", *desktop])) as client:
        looking = await timed(lambda: client.call_tool("look", {}))
        times["MCP"] = looking, await timed(lambda: client.call_tool("do", {"actions": [CLICK], "look": False}))
    looking = await timed(command("look", *desktop))
    times["Command line"] = looking, await timed(command("do", json.dumps(CLICK), *desktop))
    if form.events != ["Count"] * ROUNDS * len(times):
        raise SystemExit("The form did not get exactly what was sent")
    return times


def main() -> None:
    print(f"--help: {asyncio.run(timed(command('--help'))):.3f}")
    serving = [sys.executable, "-m", "omniparserserver", "--port", "0"]
    with subprocess.Popen(serving, stdout=subprocess.PIPE, text=True) as parser:
        try:
            url = parser.stdout.readline().split()[-1]
            for size in ("1920x1080", "3840x2160"):
                with Xvnc(size=size) as server:
                    times = asyncio.run(measure(Form(server), url))
                for name, (looking, clicking) in times.items():
                    ratio = clicking / times["Python"][1]
                    print(f"{size} {name}: look {looking:.3f}, click {clicking:.3f} ({ratio:.1f}x)")
        finally:
            parser.terminate()


if __name__ == "__main__":
    main()
