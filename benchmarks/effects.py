"""How often the effect check and the read-back of typed text are wrong, judged by the programs' own state.

Seeded actions go to a page in Chromium and to a Tk form, each on an Xvnc, with a blinking caret and a running clock.
An action is live if it changed a value, a count or a scroll position. One that only moved the focus or the selection
is counted apart: the screen does change, but the program has done nothing.

    python -m benchmarks.effects [SEED]
"""

import asyncio
import json
import os
import random
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import AsyncIterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import asynccontextmanager
from pathlib import Path

from playwright.async_api import Page, async_playwright

from omnitool.actions import Action, Click, Key, Scroll, Type
from omnitool.executor.executor import Executor
from omnitool.runs.step import Effect
from omnitool.screen import Point
from tests.support.programs import executor_on
from tests.support.x11 import Form, Xvnc

ACTIONS_EACH, ENTRIES = 45, 120
LETTERS = "aw7Il.,'|-1"
FONTS = ("13px DejaVu Sans", "15px Liberation Sans", "14px DejaVu Sans Mono", "16px Liberation Serif")
WORDS = ("Invoice", "Müller", "O'Brien", "Illinois", "Köln", "order", "Lloyd", "balloon", "发票", "ann@example.org")
FAULTS = {
    "cut short": "text.slice(0, -1)",
    "a character lost": "text.slice(0, 1) + text.slice(2)",
    "a character doubled": "text + text.at(-1)",
    "a digit changed": "text.replace(/\\d(?=\\D*$)/, (digit) => (+digit + 1) % 10)",
    "a look-alike": "text.replace('0', 'O')",
    "a point lost": "text.replace('.', '')",
    "capitals": "text.toUpperCase()",
}
tally: Counter[str] = Counter()


@asynccontextmanager
async def browser() -> AsyncIterator[tuple[Page, Executor]]:
    with Xvnc() as xvnc:
        xvnc.launch("openbox", stdout=subprocess.DEVNULL)
        async with async_playwright() as playwright, executor_on(xvnc) as executor:
            chromium = await playwright.chromium.launch(
                executable_path=shutil.which("chromium"), headless=False, env={**os.environ, "DISPLAY": xvnc.display}
            )
            page = await chromium.new_page(no_viewport=True)
            await page.goto(Path(__file__).with_suffix(".html").as_uri())
            await asyncio.sleep(3)  # as long as a model's first reply, in which the clock is seen to tick
            yield page, executor


async def centre(page: Page, name: str) -> Point:
    x, y = await page.locator(f"#{name}").evaluate(
        """(node) => { const box = node.getBoundingClientRect(), side = (outerWidth - innerWidth) / 2;
        const top = screenY + outerHeight - innerHeight - side;
        return [screenX + side + box.x + box.width / 2, top + box.y + box.height / 2] }"""
    )
    return round(x), round(y)


async def do(executor: Executor, action: Action) -> Effect:
    (effect,) = [effect async for effect in executor.run([action])]
    return effect


def judge(effect: Effect, live: bool, focus_moved: bool = False) -> None:
    if effect.surprise:
        print("not sent:", effect, file=sys.stderr)
    kind = "not sent" if effect.surprise else "live" if live else "focus only" if focus_moved else "dead"
    tally[f"{kind}, {'a change' if effect.changed else 'no change'} reported"] += 1
    if kind in ("live", "dead") and live != bool(effect.changed):
        print(f"wrong ({kind}):", effect, file=sys.stderr)


async def in_chromium(chance: random.Random) -> None:
    async with browser() as (page, executor):
        names = ("add", "late", "dead", "off", "words", "tick", "red", "blue", "remark", "locked", "list")
        at = {name: await centre(page, name) for name in names}
        await do(executor, Click(target=at["words"]))  # the focus starts in the address bar
        for _ in range(ACTIONS_EACH):
            typing = await page.evaluate("['remark', 'locked'].includes(document.activeElement.id)")
            keys: list[Action] = [Type(text=chance.choice(LETTERS)), Type(text=chance.choice(LETTERS))]
            keys += [Key(keys="backspace"), Key(keys="f9")]
            pointing: list[Action] = [Click(target=at[name]) for name in (*names[:-1], "remark", "remark")]
            pointing += [Scroll(target=at["list"], direction="up"), Scroll(target=at["list"], direction="down")]
            action = chance.choice(keys if typing and chance.random() < 0.75 else pointing)
            before = await page.evaluate("[state(), [document.activeElement.id, `${getSelection()}`]]")
            effect = await do(executor, action)
            await asyncio.sleep(1.3 if action == Click(target=at["late"]) else 0.1)
            after = await page.evaluate("[state(), [document.activeElement.id, `${getSelection()}`]]")
            judge(effect, before[0] != after[0], before[1] != after[1])


async def in_tk(chance: random.Random) -> None:
    with Xvnc() as xvnc:
        form = Form(xvnc)
        form.tell("tick")
        async with executor_on(xvnc) as executor:
            await do(executor, Type(target="Name", text="A"))
            await asyncio.sleep(2)
            for _ in range(ACTIONS_EACH):
                actions: list[Action] = [Click(target="Count"), Click(target="Dead"), Click(target=(300, 215))]
                actions += [Type(text=chance.choice(LETTERS)), Type(text=chance.choice(LETTERS))]
                actions += [Key(keys="backspace"), Key(keys="f9"), Scroll(target=(300, 215))]
                before = form.tell("read"), form.events.count("Count")
                effect = await do(executor, chance.choice(actions))
                judge(effect, before != (form.tell("read"), form.events.count("Count")))


async def read_back(chance: random.Random) -> None:
    async with browser() as (page, executor):
        await do(executor, Click(target=await centre(page, "entry")))
        for _ in range(ENTRIES):
            number = "".join(chance.choices("0011123456789", k=chance.randint(2, 7)))
            word = chance.choice(WORDS)
            text = chance.choice((number, f"{number}.50", f"{word} {number}", f"RX-{number}", f"{word} and {word}"))
            fault = chance.choice(list(FAULTS)) if chance.random() < 0.55 else ""
            await page.evaluate(
                f"""([typed, font]) => {{ entry.value = ''; entry.style.font = font;
                spoil = (text) => text == typed ? {FAULTS.get(fault, "text")} : text }}""",
                [text, chance.choice(FONTS)],
            )
            await executor.eyes.view.settle(executor.eyes.view.frame(), 0.15)
            effect = await do(executor, Type(text=text))
            held = await page.input_value("#entry")
            truth = "right" if held == text else "with O for 0" if fault == "a look-alike" else "wrong"
            tally[f"text {truth}, read back as {effect.echo}"] += 1
            if effect.echo != ("shown" if held == text else "differs"):
                print(f"{effect.echo} ({fault or 'no fault'}; it holds {held!r}):", effect, file=sys.stderr)


PARTS = (in_chromium, in_chromium, in_tk, read_back)


def run_part(index: int, seed: str) -> Counter[str]:
    tally.clear()
    asyncio.run(PARTS[index](random.Random(f"{seed} {index}")))
    return tally


def main(seed: str) -> None:
    # Side by side, since a dead action is mostly waiting; in processes, so that none holds up another's view.
    with ProcessPoolExecutor(len(PARTS)) as pool:
        counts = sum(pool.map(run_part, range(len(PARTS)), [seed] * len(PARTS)), Counter[str]())
    print(json.dumps(dict(sorted(counts.items())), indent=2))


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else "1")
