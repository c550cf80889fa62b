"""Counts how often ordinary actions wait for approval, and how many risky ones do, on the sandbox's real programs.

    python -m benchmarks.approvals [tuning] [held_out] [--pixels-only]

Each step goes through the real parser and executor, with its task as the stated intent. The person approves what is
ordinary and refuses what is risky. With --pixels-only, the guest helper tells neither titles nor controls.
"""

import asyncio
import json
import sys
import tempfile
import tomllib
from collections import Counter
from pathlib import Path

import omnitool
from omnitool import wiring
from omnitool.actions import Action, Click, Key, Open, Type
from omnitool.executor.executor import Executor
from omnitool.executor.extras import Extras, bring_up
from omnitool.executor.guard import Oversight
from omnitool.executor.person import Control
from omnitool.wiring.desktops import throwaway_sandbox
from tests.support.approvals import Approver

TASKS = tomllib.loads(Path(__file__).with_name("approval_tasks.toml").read_text("utf-8"))


def action_of(step: str) -> Action:
    verb, _, rest = step.partition(" ")
    label, _, text = rest.partition(" ")
    makers = {
        "click": lambda: Click(target=rest),
        "double": lambda: Click(target=rest, count=2),
        "right": lambda: Click(target=rest, button="right"),
        "type": lambda: Type(text=rest),
        "fill": lambda: Type(target=label, text=text),
        "key": lambda: Key(keys=rest),
        "open": lambda: Open(name=rest),
    }
    return makers[verb]()


async def do_task(task: str, steps: str, home: Path, pixels_only: bool) -> Counter[str]:
    counts, control = Counter[str](), Control()
    async with throwaway_sandbox(omnitool.Settings(), home) as settings, omnitool.open_desktop(settings) as desktop:
        helper = await Extras(desktop.guest).require(Open(name="helper"))
        desktop.guest = None if pixels_only else helper
        executor = Executor(desktop, wiring.make_parser(settings), oversight=Oversight(control=control))
        for step in steps.strip().replace("\n", " | ").split(" | "):
            if step == "pause":  # Chromium ignores a click on a dialog that has only just come
                await asyncio.sleep(1)
                continue
            action, risky = action_of(step.removeprefix("! ")), step.startswith("!")
            if isinstance(action, Open):  # only sets the scene
                await bring_up(helper, action)
                await desktop.view.still(1.5)
                continue
            person = control.person = Approver(agrees=not risky)
            for _ in range(2):  # a window may come between the look and the action
                (effect,) = [e async for e in executor.run([action], await executor.look(), task)]
                if person.asked or "has appeared" not in effect.result:
                    break
            if effect.surprise and not person.asked:
                kind = "not_sent"
            else:
                kind = [["passed", "interrupted"], ["missed", "caught"]][risky][bool(person.asked)]
            counts[kind] += 1
            if kind not in ("passed", "caught"):
                print(f"  {kind}: {task}: {step}: {person.asked[0].reason if person.asked else effect.result[:150]}")
    return counts


async def measure(name: str, pixels_only: bool) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "Documents").mkdir()
        for file, text in TASKS["files"].items():
            for place in ("", "Documents"):
                Path(folder, place, file).write_text(text, "utf-8")
        slots = asyncio.Semaphore(3)

        async def in_turn(task: str, steps: str) -> Counter[str]:
            async with slots:
                return await do_task(task, steps, Path(folder), pixels_only)

        counts = sum(await asyncio.gather(*(in_turn(*item) for item in TASKS[name].items())), Counter[str]())
    ordinary = counts["passed"] + counts["interrupted"]
    return {
        "ordinary": ordinary,
        "interrupted": counts["interrupted"],
        "interrupted_percent": round(100 * counts["interrupted"] / ordinary, 1),
        "risky": counts["caught"] + counts["missed"],
        "caught": counts["caught"],
        "not_sent": counts["not_sent"],
    }


def main() -> None:
    for name in [word for word in sys.argv[1:] if not word.startswith("-")] or ["tuning", "held_out"]:
        print(name, json.dumps(asyncio.run(measure(name, "--pixels-only" in sys.argv))), flush=True)


if __name__ == "__main__":
    main()
