"""How often select_text selects exactly what was asked, in Mousepad and Chromium, judged by the clipboard.

python -m benchmarks.selection [SEED]
"""

import asyncio
import json
import random
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.support.programs import executor_on, selected, start, start_chromium, start_window_manager, until_shown
from tests.support.runs import play
from tests.support.x11 import Xvnc

SPANS = 30
TEXT = """Minutes of our meeting (third draft), written in Köln.
If little Jill leaves early, Wolfgang will lock both doors!
Ticket 4711 costs 12.50 euros; write to help@example.org today.
Nobody knows why "Project Mimi" failed: its budget was fine."""


async def in_program(program: str, chance: random.Random) -> Counter[str]:
    counts: Counter[str] = Counter()
    words = [match.span() for match in re.finditer(r"\w+(?:[.@]\w+)*", TEXT)]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name, Xvnc() as xvnc:
        folder = Path(name)
        start_window_manager(xvnc, folder)
        if program == "mousepad":
            (folder / "a.txt").write_text(TEXT, "utf-8")
            start(xvnc, folder, "mousepad", "--disable-server", folder / "a.txt")
        else:
            style = "white-space: pre; font: 15px/1.5 Liberation Sans; margin: 60px"
            (folder / "a.html").write_text(f'<meta charset=utf-8><body style="{style}">{TEXT}', "utf-8")
            start_chromium(xvnc, folder, (folder / "a.html").as_uri())
        async with executor_on(xvnc) as executor:
            await until_shown(executor, "budget")
            for _ in range(SPANS):
                first = chance.randrange(len(words))
                wanted = TEXT[words[first][0] : words[min(first + chance.choice((0, 1, 3, 9)), len(words) - 1)][1]]
                (effect,) = await play(executor, {"action": "select_text", "text": wanted})
                await executor.desktop.press(("ctrl", "c"))
                await asyncio.sleep(0.4)
                verdict = "stopped" if effect.surprise else "exact" if selected(xvnc) == wanted else "wrong"
                counts[verdict] += 1
                if verdict != "exact":
                    print(f"{program}: {wanted!r} gave {selected(xvnc)!r}; {effect.result}", file=sys.stderr)
    return counts


def main(seed: str) -> None:
    for program in ("mousepad", "chromium"):
        print(program, json.dumps(asyncio.run(in_program(program, random.Random(seed)))), flush=True)


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else "1")
