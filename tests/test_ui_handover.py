"""Take-overs and uploads without the browser: a real Xvnc, program and parser."""

import asyncio
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import omnitool
from omnibox.guest.folder import BAD_NAME
from omnitool import wiring
from omnitool.actions import Click, Done, Drag, Key, Scroll, Type
from omnitool.agent.resuming import pick_up
from omnitool.errors import DesktopError
from omnitool.handover.gestures import joined
from omnitool.handover.uploads import plain_name
from tests.support.runs import executor_on
from tests.support.x11 import wait_for

pytestmark = pytest.mark.anyio

LOGIN = """
import tkinter as tk
root = tk.Tk()
root.geometry("620x300+0+0")
root.option_add("*Font", "{DejaVu Sans} 11")
entries = []
for row, (caption, show) in enumerate([("Name:", ""), ("Code:", "•"), ("Password:", "")]):
    tk.Label(root, text=caption).place(x=20, y=20 + 50 * row)
    entries.append(tk.Entry(root, width=34, show=show, relief="solid", borderwidth=1, background="white"))
    entries[-1].place(x=130, y=20 + 50 * row)
root.bind("<Return>", lambda event: print(*(entry.get() for entry in entries), sep="|", flush=True))
root.wait_visibility()
root.focus_force()
root.update()
print("ready", flush=True)
root.mainloop()
"""


def pointer(action, x, y, **fields):
    return {"action": action, "target": [x, y], **fields}


def tap(x, y):
    return [pointer("down", x, y), pointer("up", x, y)]


def letters(text):
    return [{"action": "type", "text": letter} for letter in text]


async def demonstrate(url, inputs, handover=None):
    settings, handover, runs = omnitool.Settings(desktop=url), handover or omnitool.Handover(), []
    async with omnitool.open_desktop(settings) as desktop:
        takeover = handover.take_over(desktop)
        recording = asyncio.create_task(handover.record_alone(settings, runs.append))
        await asyncio.sleep(0)
        with pytest.raises(DesktopError, match="Another run"), wiring.hold_desktop(settings):
            pass
        for message in inputs:
            await takeover.send(omnitool.parse_input(message))
        await handover.hand_back(takeover)
        await recording
    return omnitool.read_run(runs[-1].folder) if runs else None


async def test_passwords_reach_the_program_and_no_file(xvnc):
    program = xvnc.launch("/usr/bin/python3", "-c", LOGIN, stdout=subprocess.PIPE, text=True)
    program.stdout.readline()
    tab, enter = ({"action": "key", "keys": keys} for keys in ("Tab", "Enter"))
    typing = [*letters("Ann O'Brien"), tab, *letters("hidden-walrus"), tab, *letters("visible-otter7"), enter]
    run = await demonstrate(xvnc.url, [*tap(300, 32), *typing], handover := omnitool.Handover())
    assert program.stdout.readline() == "Ann O'Brien|hidden-walrus|visible-otter7\n"

    assert (run.outcome, {step.by for step in run.steps}) == ("done", {"person"})
    texts = [step.actions[0].text for step in run.steps if isinstance(step.actions[0], Type)]
    assert texts == ["Ann O'Brien", "{secret:TYPED_1}", "{secret:TYPED_2}"]
    clicked = run.steps[0].effects[0]
    assert (run.steps[0].actions, clicked.point, clicked.target["role"]) == (
        [Click(target=(300, 32))],
        (300, 32),
        "field",
    )
    assert all((run.folder / name).is_file() for s in run.steps for name in (s.effects[0].before, s.effects[0].after))
    written = "".join(path.read_text() for path in run.folder.glob("*.json*"))
    assert "walrus" not in written and "otter" not in written
    parser = wiring.make_parser(omnitool.Settings())
    for path in run.folder.glob("[sa]*_[67]*.png"):
        shown = (await parser.parse(omnitool.decode_image(path.read_bytes()))).listing()
        assert "otter" not in shown and (path.name.startswith("som") or "Brien" in shown)

    async with executor_on(xvnc) as executor:  # as after a resume
        await pick_up(run, executor)
        assert "otter" not in (await executor.look()).screen.listing()
    settings, control = omnitool.Settings(desktop=xvnc.url), omnitool.Control()
    handover.accompany(control, settings, lambda run: None)
    later = await omnitool.run_async("The next task", settings, script=[[Done()]], control=control)
    assert "Brien" in later.steps[0].screen_info and "otter" not in later.steps[0].screen_info


async def test_raw_input_adds_up_to_actions_and_nothing_stays_held(form):
    x, y = form.PAD
    wheel = pointer("scroll", x, y, direction="down", amount=1)
    drag = [pointer("down", x + 20, y), pointer("move", x + 40, y), pointer("up", x + 60, y + 10)]
    left_held = pointer("down", x - 30, y, button="right", hold="ctrl+shift")
    run = await demonstrate(form.url, [*tap(x, y), *tap(x, y), wheel, wheel, *drag, left_held])
    assert [step.actions[0] for step in run.steps] == [
        Click(target=(x, y), count=2),
        Scroll(target=(x, y), amount=2),
        Drag(target=(x + 20, y), to=(x + 60, y + 10)),
        Click(target=(x - 30, y), button="right", hold="ctrl+shift"),
    ]
    wait_for(lambda: len(form.details("KeyPress")) == len(form.details("KeyRelease")) == 2)
    assert len(form.details("ButtonPress")) == len(form.details("ButtonRelease"))


async def test_looking_around_leaves_no_run(xvnc):
    assert await demonstrate(xvnc.url, [pointer("move", -5, 99_999)]) is None
    assert not Path("tmp").exists()


async def test_with_no_guest_helper_an_upload_is_kept_and_the_user_is_told(xvnc):
    settings, handover, control = omnitool.Settings(desktop=xvnc.url), omnitool.Handover(), omnitool.Control()
    assert [handover.attach(name, name.encode()) for name in ("../a.txt", "A.TXT")] == ["a.txt", "A (2).TXT"]
    with pytest.raises(omnitool.InputError, match="limit of 32 MB"):
        handover.attach("big", bytes(omnitool.MAX_FILE_BYTES + 1))
    handover.accompany(control, settings, lambda run: None)
    run = await omnitool.run_async(
        "Read", settings, script=[omnitool.parse_actions('{"action": "done"}')], control=control
    )
    assert (run.folder / "uploads" / "a.txt").read_text() == "../a.txt"
    assert "no guest helper" in run.notices[0] and not handover.attached


@given(st.text(max_size=300) | st.sampled_from(["..", "NUL.txt", "C:\\x\\con", ".bashrc", "a. ", "é" * 300 + ".pdf"]))
def test_any_name_becomes_one_that_the_guest_takes(name):
    plain = plain_name(name)
    assert not BAD_NAME.search(plain) and not set(plain) & set("/\\") and len(plain.encode()) < 255


@given(st.text("ab\b", max_size=30))
def test_keys_add_up_to_the_text_that_they_leave(keys):
    def typed(text, action):
        return text + action.text if isinstance(action, Type) else text[: max(len(text) - action.count, 0)]

    actions, one_by_one, added_up = [], "start", "start"
    for action in (Key(keys="backspace") if key == "\b" else Type(text=key) for key in keys):
        one_by_one = typed(one_by_one, action)
        actions[-1:] = [both] if actions and (both := joined(actions[-1], action, 0)) else [*actions[-1:], action]
    for action in actions:
        added_up = typed(added_up, action)
    assert added_up == one_by_one


_SCALARS = st.none() | st.integers() | st.floats() | st.text(max_size=5) | st.lists(st.integers(), max_size=3)


@given(
    st.fixed_dictionaries(
        {"action": st.sampled_from(["move", "down", "key", "type", "scroll", "code", "open"])},
        optional=dict.fromkeys(["target", "keys", "text", "hold", "shell"], _SCALARS),
    )
)
def test_a_message_is_plain_input_or_a_clear_error(message):
    try:
        assert omnitool.parse_input(message).action not in ("code", "open")
    except omnitool.InputError as error:
        assert "\n" not in str(error)
