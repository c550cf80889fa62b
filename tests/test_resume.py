"""Runs that are cut off, by a kill, a Stop or a part that fails, and then go on."""

import asyncio
import json
import resource
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import omnitool
from omnitool.errors import DesktopError
from omnitool.executor.person import Control
from tests.support.commands import OMNITOOL
from tests.support.kills import DEEDS, kill_and_resume
from tests.support.model_server import HANG, Http, act, click, done, expect
from tests.support.runs import WAIT, Someone, resume, run_on, story
from tests.support.x11 import Form, until, wait_for

pytestmark = pytest.mark.anyio


async def stop(running):
    running.cancel()
    with suppress(asyncio.CancelledError):
        await running
    return omnitool.read_run(next(Path("tmp/outputs").iterdir()))


def logged(form, event):
    return any(entry["event"] == event for entry in form.log)


@pytest.mark.parametrize("seed", [1, 5])
def test_after_kill_9_every_action_is_done_once(form, model, parser_url, tmp_path, seed):
    trial = kill_and_resume(form, model, parser_url, tmp_path / "runs", seed)
    assert (trial.outcome, trial.times) == ("done", dict.fromkeys(DEEDS, 1)), trial.story


async def test_an_action_whose_result_is_unknown_is_sent_again_only_by_a_persons_leave(form, model):
    running = asyncio.create_task(run_on(form, model, act(click("Dead"))))
    await until(lambda: logged(form, "Dead"))
    with pytest.raises(DesktopError, match="Another run is using"):
        await run_on(form, model)
    run = await stop(running)
    assert (run.outcome, run.steps[0].effects[0].unknown) == ("stopped", True)

    run = await resume(run, model, act(click("Count"), click("Dead")))
    assert "RESULT UNKNOWN" in model.prompt(-1)
    assert (run.outcome, form.events) == ("needs_user", ["Dead", "Count"])
    run = await resume(run, model, act(click("Dead")))
    assert (run.outcome, form.events) == ("needs_user", ["Dead", "Count"])
    run = await resume(run, model, act(click("Dead"), expect("Dead"), done()), person=Someone(True))
    assert (run.outcome, form.events) == ("done", ["Dead", "Count", "Dead"])
    with pytest.raises(omnitool.InputError, match="finished"):
        await resume(run, model)


async def test_a_folder_of_the_first_release_opens_and_resumes(form, model, tmp_path):
    """That run was killed in its second step, just after a click on Dead."""
    files = json.loads((Path(__file__).parent / "support/first_release_run.json").read_text())
    for name, text in files.items():
        (tmp_path / name).write_text(text.replace("DESKTOP", form.url).replace("MODEL", model.url))
    run = omnitool.read_run(tmp_path)
    assert (len(run.steps), run.plan) == (1, ["Count", "Press Dead"])
    run = await resume(run, model, act(click("Dead")))
    assert [effect.unknown for effect in run.steps[1].effects] == [False, True]
    assert (run.outcome, form.events) == ("needs_user", [])


async def test_the_user_and_the_model_are_told_that_the_desktop_has_restarted(model, sandbox):
    def once_it_has_a_helper(_):
        wait_for(lambda: omnitool.read_run(next(Path("tmp/outputs").iterdir())).desktop_boot)
        return act({"action": "ask_user", "question": "Which file?"})

    model.replies = [once_it_has_a_helper]
    run = await omnitool.run_async("Edit", omnitool.Settings(desktop="sandbox", **model.settings))
    assert (run.outcome, run.notices) == ("needs_user", [])
    run = await resume(run, model, act(done()))
    assert "has restarted" in run.notices[0] and "has restarted" in model.prompt(-1)


async def test_a_message_outlasts_a_run_that_fails_before_it_is_taken_up(form, model):
    control = Control()
    control.tell("Use Rome")
    run = await run_on(form, model, Http(400), control=control)
    run = await resume(run, model, act(WAIT), act(done()))
    assert [step.messages for step in run.steps] == [["Use Rome"], []]


async def test_stop_in_a_model_call(form, model):
    running = asyncio.create_task(run_on(form, model, HANG))
    await until(lambda: model.requests)
    assert (await stop(running)).outcome == "stopped"


async def test_stop_in_a_drag_takes_it_back_to_its_start_and_lets_go_of_everything(form, model, monkeypatch):
    monkeypatch.setattr("omnitool.executor.gestures._DRAG_STEPS", 400)
    x, y = form.PAD
    drag = {"action": "drag", "target": [x - 80, y], "to": [x + 80, y], "hold": "shift"}
    running = asyncio.create_task(run_on(form, model, act(drag)))
    await until(lambda: logged(form, "ButtonPress"))
    await asyncio.sleep(0.3)
    assert (await stop(running)).outcome == "stopped"
    await until(lambda: logged(form, "KeyRelease"))
    assert form.events == ["KeyPress", "ButtonPress", "ButtonRelease", "KeyRelease"]
    assert form.details("ButtonRelease")[0]["at"] == [x - 80, y]


async def test_a_server_that_drops_leaves_the_click_in_doubt_and_the_run_resumable(form, model, monkeypatch):
    monkeypatch.setattr("omnitool.desktop.vnc_link.RECONNECT_TIMEOUT_S", 0.2)
    running = asyncio.create_task(run_on(form, model, act(click("Dead"))))
    await until(lambda: logged(form, "Dead"))
    form.xvnc.process.terminate()
    run = await running
    assert (run.outcome, run.steps[0].effects[0].unknown) == ("error", True)
    assert "Lost the desktop" in run.answer

    monkeypatch.setattr("omnitool.desktop.vnc_link.RECONNECT_TIMEOUT_S", 10)
    form.xvnc.stop()
    form.xvnc.start()
    form = Form(form.xvnc)
    run = await resume(run, model, act(click("Dead")))
    assert (run.outcome, form.events) == ("needs_user", [])


async def test_a_connection_that_drops_and_comes_back_leaves_the_click_in_doubt(form, model):
    running = asyncio.create_task(run_on(form, model, act(click("Dead")), act(click("Count"), done())))
    await until(lambda: logged(form, "Dead"))
    form.xvnc.launch("tigervncconfig", "-disconnect")
    run = await running
    assert (run.outcome, run.steps[0].effects[0].unknown) == ("done", True), story(run)
    assert form.events == ["Dead", "Count"]


async def test_a_parser_that_dies_ends_the_run_with_its_last_action_on_record(form, model):
    command = [sys.executable, "-m", "omniparserserver", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as parser:

        def dying(_):
            parser.kill()
            parser.wait()
            return act(click("Count"))

        try:
            run = await run_on(form, model, dying, parser_url=parser.stdout.readline().split()[-1])
        finally:
            parser.kill()
    assert run.outcome == "error" and "does not answer" in run.answer
    assert run.steps[0].completed and run.steps[0].effects[0].changed
    model.replies = [act(done())]
    run = await omnitool.resume_async(run.folder, {"parser_url": None})
    assert (run.outcome, form.events) == ("done", ["Count"])


async def test_on_a_full_disk_nothing_is_sent_off_the_record(form, model, parser_url):
    def filling(_):
        size = next(Path("tmp/outputs").glob("*/journal.jsonl")).stat().st_size
        resource.prlimit(command.pid, resource.RLIMIT_FSIZE, (size + 20, size + 20))
        return act(click("Count"))

    model.replies = [act(click("Count")), filling]
    words = [*OMNITOOL, "run", "Count", "--desktop", form.url, "--parser-url", parser_url, *model.flags]
    with subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as command:
        errors = command.communicate(timeout=120)[1].decode()
    assert (command.returncode, len(errors.splitlines()), form.events) == (4, 1, ["Count"]), errors
    assert "Cannot write" in errors
    run = await resume(omnitool.read_run(next(Path("tmp/outputs").iterdir())), model, act(click("Count"), done()))
    assert (run.outcome, form.events) == ("done", ["Count"] * 2)
