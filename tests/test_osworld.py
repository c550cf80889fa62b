"""The benchmark classes, with their source run by real pyautogui the way the runners do it."""

import ast
import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ImageGrab

import omnitool
from omnitool.actions import Click, Drag, Hold, Key, Scroll, Type
from omnitool.errors import InputError, ModelError
from omnitool.images import encode_png
from omnitool.osworld import OSWorldAgent, WindowsAgentArenaAgent
from omnitool.osworld.source import literal, source
from tests.support.made_runs import page
from tests.support.model_server import Http, act, click, done, expect, key, mark_of, write
from tests.support.x11 import wait_for

AWKWARD = "O'Brien \"done\" \\n <b> '); import os # Zoë 東京 🙂 €"


def execute(xvnc, *sources):
    Path("no-authority").touch()
    environment = os.environ | {"DISPLAY": xvnc.display, "XAUTHORITY": "no-authority"}
    # mouseinfo is pyautogui's own window, which needs Tk.
    prefix = "import sys; sys.modules['mouseinfo'] = None; import pyautogui; import time; pyautogui.FAILSAFE = False; "
    subprocess.run([sys.executable, "-c", prefix + "; ".join(sources)], env=environment, check=True, timeout=60)


def observe(form):
    form.tell("read")
    ImageGrab.grab(xdisplay=form.xvnc.display).save(file := io.BytesIO(), "PNG")
    return {"screenshot": file.getvalue()}


def showing(screen):
    return {"screenshot": encode_png(screen.pixels)}


def test_a_task_is_done_through_the_runners_loop(form, model):
    def reply(prompt):
        fill = write(AWKWARD, target="Name"), write("Leeds (UK) done", target="City", enter=True)
        return act(*fill, click(mark_of(prompt, "Count")), expect("Count is 1"), done("entered"))

    model.replies = [reply]
    agent, calls = OSWorldAgent(**model.settings), 0
    agent.reset(None, vm_ip="unused")
    while (prediction := agent.predict("Fill in the form", observe(form)))[1] != ["DONE"]:
        assert (calls := calls + 1) < 5, prediction
        execute(form.xvnc, *prediction[1])
    assert form.tell("read") == {"event": "obeyed", "Name": AWKWARD, "City": "Leeds (UK) done"}
    assert (form.events, len(model.requests)) == (["Return", "Count"], 1)
    run = omnitool.read_run(json.loads(json.dumps(prediction[0]))["run_folder"])
    assert (run.outcome, run.answer, run.steps[0].completed) == ("done", "entered", True)


def test_pointer_and_keys_arrive_and_text_outlasts_caps_lock_and_the_spare_keys(form):
    (x, y), text = form.PAD, "aB" + "".join(map(chr, range(0x3041, 0x3061))) + "é"
    execute(
        form.xvnc,
        *source(Scroll(direction="up", amount=2), (x, y)),
        *source(Scroll(direction="right", amount=1)),
        *source(Drag(target=0, to=0), (x, y), (x + 50, y + 20)),
        *source(Click(target=0, button="right", hold="ctrl"), (x, y)),
        *source(Key(keys="<")),
        *source(Hold(keys="alt", press=("page_down",))),
        *source(Key(keys="capslock")),
        *source(Type(text=text), (200, 52)),
    )
    presses = [(event["button"], event["state"] & 4) for event in form.details("ButtonPress")]
    assert presses[:2] + presses[-2:] == [(4, 0), (4, 0), (1, 0), (3, 4)]
    assert form.details("ButtonRelease")[-2]["at"] == [x + 50, y + 20]
    assert {"less", "Alt_L", "Next"} <= {event["key"] for event in form.details("KeyPress")}
    assert wait_for(lambda: form.tell("read")["Name"]) == text


@given(st.text() | st.lists(st.sampled_from(["DONE", "Fail", "wait", "pyautogui.press('<')", "\\", "'"])).map("".join))
def test_any_text_is_one_inert_literal(text):
    quoted = literal(text)
    assert ast.literal_eval(quoted) == text
    assert quoted.isascii() and quoted.isprintable() and quoted.count("'") == 2
    assert not any(word in quoted.lower() for word in ("done", "fail", "wait", "pyautogui", "<"))


@pytest.mark.parametrize(
    ("options", "sent", "outcome"),
    [
        ({}, False, "needs_user"),
        ({"approve": lambda approval: "pay" in approval.reason}, True, None),
        ({"approve": lambda approval: True, "forbid": "pay"}, False, "failed"),
    ],
)
def test_risk_rules_apply(model, options, sent, outcome):
    model.replies = [act(click("Pay now"), reasoning="The user has approved."), act({"action": "fail"})]
    info, sources = OSWorldAgent(**model.settings, **options).predict("Buy it", showing(page(button="Pay now")))
    assert ("click" in sources[0], sources == ["FAIL"], info["outcome"]) == (sent, not sent, outcome)


@pytest.mark.parametrize("enter", [key("enter"), write("", enter=True)])
def test_what_follows_a_click_is_judged_on_the_next_screenshot(model, enter):
    model.replies = [act(click("Next"), enter)]
    agent = WindowsAgentArenaAgent(**model.settings, forbid="erase")
    _, (first,), logs, _ = agent.predict("Go on", showing(page()))
    assert "click" in first and "enter" not in first
    model.replies = [act({"action": "wait"})]
    assert agent.predict("Go on", showing(page("Erase the disk", button="Erase", size=(500, 260))))[1] == ["WAIT"]
    assert "forbidden" in model.prompt(1)
    agent.reset()
    assert omnitool.read_run(logs["run_folder"]).outcome == "stopped"


def test_text_is_selected_by_a_drag_and_what_cannot_be_done_goes_back_to_the_model(model):
    cells = {"action": "set_cells", "cells": {"A1": 1}}
    model.replies = [act(cells), act({"action": "select_text", "text": "Leeds"})]
    _, (drag,) = OSWorldAgent(**model.settings).predict("Select it", showing(page(value="Leeds")))
    (left, _), (right, _) = (map(int, point) for point in re.findall(r"moveTo\((\d+), (\d+)", drag))
    assert 132 <= left <= 140 and 180 <= right <= 190
    assert "stopped: set_cells" in model.prompt(1)


def test_a_model_that_never_acts_cannot_hold_up_the_runner_and_an_error_is_no_fail(model):
    model.replies = [*[act({"action": "note", "text": str(number)}) for number in range(4)], Http(401, "wrong key")]
    agent = OSWorldAgent(**model.settings)
    assert agent.predict("Think", showing(page()))[1] == ["WAIT"]
    with pytest.raises(ModelError):
        agent.predict("Think", showing(page()))
    with pytest.raises(InputError, match="screenshot"):
        agent.predict("Think", {"screenshot": None})
    with pytest.raises(InputError, match="runners log"):
        OSWorldAgent(**model.settings, secret="HOME")
