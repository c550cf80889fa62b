"""The executor on a real program, with the real parser."""

from time import monotonic

import numpy as np
import pytest

from omnitool.desktop.view import PATIENCE_S
from omnitool.executor.labels import find_label
from omnitool.screen import Box, Element, Screen
from tests.support.model_server import click, done, expect, key, write
from tests.support.runs import executor_on, play

pytestmark = pytest.mark.anyio


@pytest.fixture
async def executor(form):
    async with executor_on(form, allow=["remove"]) as executor:
        yield executor


async def meanwhile(executor, form, command):
    before = executor.eyes.view.frame()
    form.tell(command)
    assert await executor.eyes.view.settle(before, quiet=0.2)


def mark(seen, text, nth=0):
    return [number for number, element in enumerate(seen.screen.elements) if element.text == text][nth]


async def test_a_label_names_the_field_beside_it_and_enter_is_pressed_only_when_told(form, executor):
    await play(executor, write("wrong", target="Name"), write("Köln", target="city"))
    await play(executor, write("Zoë", target="Name", overwrite=True))
    assert form.tell("read")["Name"] == "Zoë"
    await play(executor, write("O'Brien", target="Name:", overwrite=True))
    assert form.tell("read") == {"event": "obeyed", "Name": "O'Brien", "City": "Köln"}
    assert form.events == []
    await play(executor, write("", target="City", overwrite=True, enter=True), expect("City"))
    assert (form.tell("read")["City"], form.events) == ("", ["Return"])


async def test_pointer_actions_reach_the_program(form, executor):
    x, y = form.PAD
    await play(
        executor,
        {"action": "scroll", "target": [x, y], "direction": "up", "amount": 2},
        {"action": "drag", "target": [x, y], "to": [x + 50, y + 20]},
        {"action": "wait", "seconds": 0},
        click([x, y], button="right", count=2, hold="ctrl"),
        {"action": "wait", "seconds": 0},
    )
    presses, releases = form.details("ButtonPress"), form.details("ButtonRelease")
    assert [(event["button"], event["state"] & 4) for event in presses] == [(4, 0), (4, 0), (1, 0), (3, 4), (3, 4)]
    assert (presses[2]["at"], releases[2]["at"]) == ([x, y], [x + 50, y + 20])


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("Save", 'closest: "Don\'t Save"'),
        ("Remove", "ambiguous"),
        (999, "no mark"),
        ([5000, 10], "outside"),
        ([-4, 90], "outside"),
    ],
)
async def test_a_bad_target_stops_the_batch_and_clicks_nothing(form, executor, monkeypatch, target, cause):
    monkeypatch.setattr("omnitool.executor.executor.PATIENCE_S", 0.2)
    (effect,) = await play(executor, click(target), click("Count"), seen=await executor.look())
    assert effect.surprise
    assert cause in effect.result
    assert form.events == []


async def test_a_mark_is_followed_when_its_window_moves(form, executor):
    seen = await executor.look()
    await meanwhile(executor, form, "move")
    await play(executor, click(mark(seen, "Count")), click(mark(seen, "Remove", 1)), expect("Count is 1"), seen=seen)
    assert form.events == ["Count", "Remove Pears"]


async def test_a_mark_is_its_rows_button_not_whatever_took_its_place(form, executor):
    seen = await executor.look()
    await meanwhile(executor, form, "rows Pears Plums")
    (effect,) = await play(executor, click(mark(seen, "Remove", 0)), seen=seen)
    assert "gone" in effect.result
    assert form.events == []


@pytest.mark.parametrize("by", ["mark", "label"])
async def test_one_dialogs_button_is_not_taken_for_the_next_ones(form, executor, by):
    await meanwhile(executor, form, "dialog")
    seen = await executor.look()
    await meanwhile(executor, form, "replace_dialog")
    (effect,) = await play(executor, click(mark(seen, "Okay") if by == "mark" else "Okay"), seen=seen)
    assert effect.surprise
    assert form.events == []


@pytest.mark.parametrize(
    "action", [write("secret"), write("secret", target="Name"), key("enter"), click([800, 180]), done()]
)
async def test_nothing_is_sent_into_a_window_that_the_model_has_not_seen(form, executor, action):
    seen = await executor.look()
    await meanwhile(executor, form, "dialog")
    (effect,) = await play(executor, action, seen=seen)
    assert effect.surprise
    assert (form.events, form.tell("read")["Name"]) == ([], "")


async def test_a_slow_dialog_is_waited_for(form, executor):
    (effect,) = await play(executor, click("Slow"))
    assert "large area" in effect.result
    assert form.events == ["Slow"]


async def test_a_click_is_not_repeated_while_its_dialog_is_on_its_way(form, executor):
    await play(executor, click("Busy"))
    (effect,) = await play(executor, click("Busy"), seen=await executor.look())
    assert "not repeated" in effect.result
    assert form.events == ["Busy"]


async def test_a_dead_button_is_watched_for_a_bounded_time_whatever_ticks(form, executor):
    await meanwhile(executor, form, "tick")
    await play(executor, write("caret", target="Name"), {"action": "wait", "seconds": 1.5})
    began = monotonic()
    (effect,) = await play(executor, click("Dead"), write("lost"))
    assert monotonic() - began >= PATIENCE_S
    assert (effect.changed, effect.surprise) == ([], True)
    assert (form.events, form.tell("read")["Name"]) == (["Dead"], "caret")


async def test_expect_can_wait_for_text_to_go(form, executor):
    waits = expect("Count is 0", gone=True), expect("Count is 1", gone=True, seconds=0.1)
    _, gone, stays = await play(executor, click("Count"), *waits)
    assert (gone.result, stays.result) == ("it is gone", 'stopped: "Count is 1" did not go within 0.1 s')


async def test_expect_takes_digits_exactly(form, executor):
    effects = await play(executor, click("Count"), expect("count is 1"), expect("Count is 11", seconds=0.1), done())
    assert [effect.surprise for effect in effects] == [False, False, True]


@pytest.mark.parametrize(("label", "read"), [("expenses.tmp", "expenses.t- mp"), ("Yes", "Yes i.....")])
def test_a_label_is_found_though_it_wraps_or_has_a_focus_ring(label, read):
    pixels, element = np.zeros((20, 99, 3), np.uint8), Element("button", Box(0, 0, 99, 20), read)
    assert find_label(Screen(pixels, (element,), pixels), label) == element
