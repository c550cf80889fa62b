"""Kills a run at a seeded moment and resumes it. The program's own log tells what was done how often."""

import asyncio
import random
import re
import subprocess
import time
from collections import Counter
from dataclasses import dataclass, field

from PIL import Image

import omnitool
from omnitool import api
from omnitool.executor.person import Control
from tests.support.commands import OMNITOOL
from tests.support.model_server import act, click, done, write
from tests.support.runs import story
from tests.support.x11 import wait_for

# Bravo and Delta show nothing when pressed.
DEEDS = {
    "Alpha": click("Alpha"),
    "Bravo": click("Bravo"),
    "Ada": write("Ada", target="Name"),
    "Delta": click("Delta"),
    "Charlie": click("Charlie"),
    "Count": click("Count"),
}
_BATCH = 3


@dataclass
class Trial:
    outcome: str
    times: dict
    unknown: bool
    asked: int
    story: str = field(repr=False)


def careless(prompt):
    """A model that sends again whatever it is not told has arrived."""
    told = re.findall(r"^  - (?!not run)(?:click|type)[^\"]*\"(\w+)\"(.*)", prompt, re.MULTILINE)
    over = {
        name for name, result in told if not re.search("UNKNOWN|stopped", result) or re.search("seems|refused", result)
    }
    left = [action for name, action in DEEDS.items() if name not in over]
    return act(*left[:_BATCH]) if left else act(done())


def times_done(form):
    counted = Counter(form.events) + Counter(Ada=form.tell("read")["Name"].count("Ada"))
    return {name: counted[name] for name in DEEDS}


class Clerk:
    """Asked whether to send something again, looks up whether it has arrived."""

    def __init__(self, form):
        self._form, self.asked = form, 0

    async def approve(self, approval):
        self.asked += 1
        return not times_done(self._form)[re.search(r'"(\w+)"', approval.action)[1]]


def kill_and_resume(form, model, parser_url, run_folder, seed):
    chance = random.Random(seed)
    lines, delay = chance.randrange(2 * len(DEEDS) + 1), chance.uniform(0, 0.4) * chance.random()
    form.tell("tally")
    model.replies = [careless] * 30
    options = ["--desktop", form.url, "--parser-url", parser_url, "--run-folder", str(run_folder), *model.flags]
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
    with subprocess.Popen([*OMNITOOL, "run", "Tally", *options], **quiet) as command:
        try:
            journal = wait_for(lambda: next(run_folder.glob("2*/journal.jsonl"), None), 60)
            while journal.read_bytes().count(b"\n") < lines and command.poll() is None:
                time.sleep(0.002)
            time.sleep(delay)
        finally:
            command.kill()
    run, clerk = omnitool.read_run(journal.parent), Clerk(form)
    for picture in [*run.folder.glob("*.png"), *map(run.screenshot, run.steps)]:
        Image.open(picture).load()
    if not run.finished:
        run = asyncio.run(api.resume_async(run.folder, control=Control(clerk)))
    assert omnitool.read_run(run.folder) == run
    unknown = any(effect.unknown for step in run.steps for effect in step.effects)
    return Trial(run.outcome, times_done(form), unknown, clerk.asked, story(run))
