"""Types into a real QEMU guest and prints the rate, from the call until the guest has read the last character.

The baseline sends each character's keysym with no Shift and no pause, as stock VNC clients do.
Run it from the project's folder: python -m benchmarks.qemu_typing
"""

import asyncio
import json
import random
import string
import time

from omnitool.desktop.layouts import LAYOUTS
from omnitool.keys import keysym
from tests.support.qemu import Qemu
from tests.support.subjects import ConsoleSubject, on_qemu

LETTERS = (string.ascii_lowercase * 24)[:600]
PROSE = "Dear Ms O'Brien, invoice 00123 (May) is attached; please pay by Friday. " * 8
PATH = "C:\\A_b (1)\\x@y.txt?"
RANDOM_CHARACTERS = 300


async def arrived(console: ConsoleSubject, wanted: str) -> tuple[str, float]:
    """What the guest has read, once that is `wanted` or has stopped growing, and when it last grew."""
    text, grew = "", time.perf_counter()
    while text != wanted and time.perf_counter() - grew < 1:
        if (newer := await console.text()) != text:
            text, grew = newer, time.perf_counter()
        await asyncio.sleep(0.002)
    return text, grew


async def ours(qemu: Qemu, layout: str, text: str) -> dict[str, object]:
    async with on_qemu(qemu, layout) as console:
        start = time.perf_counter()
        await console.desktop.type(text)
        got, end = await arrived(console, text)
    return {"characters": len(text), "exact": got == text, "per_second": round(len(text) / (end - start), 1)}


async def baseline(qemu: Qemu, text: str) -> str:
    async with on_qemu(qemu) as console:
        for char in text:
            for down in (True, False):
                console.desktop._link.connection.key(keysym(char), down)
        return (await arrived(console, text))[0]


async def main() -> None:
    with Qemu() as qemu:
        results: dict[str, object] = {
            "letters": await ours(qemu, "us", LETTERS),
            "prose": await ours(qemu, "us", PROSE),
        }
        for name, layout in LAYOUTS.items():
            text = "".join(random.Random(0).choices(sorted(layout.strokes), k=RANDOM_CHARACTERS))
            results[f"random_{name}"] = await ours(qemu, name, text)
        results["baseline_path"] = await baseline(qemu, PATH)
        results["baseline_letters_of_600"] = len(await baseline(qemu, LETTERS))
    print(json.dumps(results, indent=1))


if __name__ == "__main__":
    asyncio.run(main())
