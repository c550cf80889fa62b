"""Questions, pauses and messages: from Python, and at a real terminal."""

import asyncio
import os
import pty
import select
import subprocess
from pathlib import Path

import pytest

import omnitool
from omnitool.executor.person import Control
from tests.support.commands import OMNITOOL
from tests.support.model_server import act, click, done, write
from tests.support.runs import run_on, story
from tests.support.x11 import wait_for

pytestmark = pytest.mark.anyio
WHICH = {"action": "ask_user", "question": "Which city?", "choices": ["Oslo", "Rome"]}


async def test_with_nobody_to_ask_the_run_waits_to_be_resumed_with_the_answer(form, model):
    run = await run_on(form, model, act(WHICH, click("Count")))
    assert (run.outcome.exit_code, form.events) == (3, [])
    assert "Which city?" in run.answer
    model.replies = [act(done())]
    assert (await asyncio.to_thread(omnitool.resume, run.folder, "Rome")).outcome == "done"
    assert '"Rome"' in model.prompt(1).partition("Later messages")[2]


async def test_a_pause_holds_the_next_action_and_its_time_is_not_the_runs(form, model):
    control, loop = Control(), asyncio.get_running_loop()

    def pausing(_):
        loop.call_soon_threadsafe(control.pause)
        return act(click("Count"), done())

    running = asyncio.create_task(run_on(form, model, pausing, control=control))
    await asyncio.to_thread(wait_for, lambda: control.deadline and control.deadline.when() is None, 60)
    await asyncio.sleep(0.2)
    assert form.events == []
    control.proceed()
    assert ((await running).outcome, form.events) == ("done", ["Count"])
    assert control.waited >= 0.2


async def test_a_message_drops_the_batch_that_was_made_without_it(form, model):
    control, loop = Control(), asyncio.get_running_loop()

    def overtaken(_):
        loop.call_soon_threadsafe(control.tell, "Do not count")
        return act(click("Count"), done())

    run = await run_on(form, model, overtaken, act(done()), control=control)
    assert (run.outcome, form.events, run.steps[1].messages) == ("done", [], ["Do not count"]), story(run)


class Terminal:
    def __init__(self):
        self._master, self.device = pty.openpty()
        self.shown, self._read_to = "", 0

    def shows(self, text):
        def has_come():
            if select.select([self._master], [], [], 0)[0]:
                self.shown += os.read(self._master, 65536).decode()
            return text in self.shown[self._read_to :]

        wait_for(has_come, 60)
        self._read_to = self.shown.index(text, self._read_to) + len(text)

    def types(self, line):
        os.write(self._master, f"{line}\n".encode())


def test_the_person_at_a_terminal_answers_approves_pauses_and_adds_to_the_task(form, model, parser_url):
    terminal = Terminal()

    def slowly(_):
        wait_for(lambda: "Paused" in terminal.shown, 60)
        return act(click("Dead"))

    model.replies = [
        act(WHICH, {"action": "ask_user", "question": "Your code?", "secret": True}),
        act(write("{secret:ANSWER_1}", target="Name"), click("Dead")),
        slowly,
        act(done()),
    ]
    words = [*OMNITOOL, "run", "Go", "--desktop", form.url, "--parser-url", parser_url, "--confirm", "dead"]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal.device)
    with subprocess.Popen([*words, *model.flags], **streams) as command:
        try:
            for prompt, reply in [("2. Rome", "2"), ("(hidden)", "x9Kq27Lm"), ("[y/N]", "y"), ("[y/N]", "")]:
                terminal.shows(prompt)
                terminal.types(reply)
            terminal.shows("refused")
            wait_for(lambda: len(model.requests) == 3, 60)
            terminal.types("p")
            terminal.shows("Paused")
            terminal.types("That will do")
            terminal.shows("done: finished")
            assert command.wait(60) == 0
        finally:
            command.kill()
    assert (form.tell("read")["Name"], form.events) == ("x9Kq27Lm", [])
    assert 'answered "Rome"' in model.prompt(1) and "That will do" in model.prompt(3)
    files = "".join(path.read_text() for path in Path("tmp/outputs").rglob("*.json*"))
    assert "x9Kq27Lm" not in terminal.shown + files + str(model.requests)
