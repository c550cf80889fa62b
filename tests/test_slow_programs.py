"""Programs that draw late or in stages, as all do on a busy machine."""

import json

import numpy as np
import pytest

import omnitool
from omnitool.desktop.view import View
from omnitool.screen import Box
from tests.support.model_server import click, done, key, write
from tests.support.runs import executor_on, play
from tests.support.x11 import wait_for

pytestmark = pytest.mark.anyio
IN_EDITOR = [900, 100]


async def with_a_change_after_the_first(executor, form, command, *actions):
    effects, view = [], executor.eyes.view
    async for effect in executor.run(omnitool.parse_actions(json.dumps(actions))):
        if not effects:
            before = view.frame()
            form.tell(command)
            assert await view.settle(before)
        effects.append(effect)
    return effects


async def test_a_late_highlight_does_not_make_a_dead_button_look_alive(form, monkeypatch):
    monkeypatch.setattr("omnitool.executor.watch.PATIENCE_S", 1.5)
    form.tell("lag")
    async with executor_on(form) as executor:
        (effect,) = await play(executor, click("Dead"))
    assert (effect.result, form.events) == ("no visible change", ["Dead"])


async def test_a_list_that_fills_late_stops_nothing_and_done_waits_for_the_dialog_to_close(form):
    form.tell("saving")
    async with executor_on(form) as executor:
        effects = await with_a_change_after_the_first(
            executor, form, "fill", write("sum"), write(".txt", enter=True), done()
        )
        saved = [entry["name"] for entry in form.log if entry["event"] == "saved"]
    assert ([effect.surprise for effect in effects], saved) == ([False] * 3, ["sum.txt"])


async def test_a_window_that_no_stroke_asked_for_still_stops_the_keys(form):
    async with executor_on(form) as executor:
        effects = await with_a_change_after_the_first(executor, form, "dialog", write("a", target="Name"), key("enter"))
    assert "a window has appeared" in effects[1].result
    assert form.events == []


@pytest.mark.parametrize("place", ["+680+80", "+110+70"], ids=["beside", "over"])
async def test_nothing_is_typed_into_a_window_that_comes_with_the_click_into_the_field(form, monkeypatch, place):
    monkeypatch.setattr("omnitool.executor.gestures._focus_wait", lambda: 4)
    form.tell(f"nag {place}")
    async with executor_on(form) as executor:
        (effect,) = await play(executor, write("San Jose", target="City"))
    assert "nothing was typed" in effect.result


async def test_long_text_goes_in_one_burst_into_an_editor_that_scrolls(form, monkeypatch):
    text = "\n\n".join(f"Paragraph {number}: O'Brien\tC:\\x" for number in range(150)) + "\n"
    form.tell("editor")
    async with executor_on(form) as executor:
        sent, send = [], executor.desktop.type
        monkeypatch.setattr(executor.desktop, "type", lambda text: sent.append(text) or send(text))
        (effect,) = await play(executor, write(text, target=IN_EDITOR))
    assert not effect.surprise, effect.result
    assert len(sent) <= 6
    wait_for(lambda: form.tell("text") and form.details("text")[-1]["text"] == text)


async def test_lines_for_a_field_go_one_by_one(form, monkeypatch):
    async with executor_on(form) as executor:
        sent, send = [], executor.desktop.type
        monkeypatch.setattr(executor.desktop, "type", lambda text: sent.append(text) or send(text))
        await play(executor, write("one\ntwo\nsix\nten\nend", target="Name"))
    assert (sent, form.events) == (["one", "two", "six", "ten", "end"], ["Return"] * 4)


def test_a_window_does_not_pass_for_the_clock_in_it(monkeypatch):
    now, view = [100.0], View()
    monkeypatch.setattr("omnitool.desktop.view.monotonic", lambda: now[0])

    def show(box, shade):
        pixels = view.pixels.copy() if view.version else np.zeros((400, 600, 3), np.uint8)
        box.crop(pixels)[:] = shade
        now[0] += 0.5
        view.show(pixels)

    show(Box(50, 50, 550, 350), 200)
    for tick in range(6):
        show(Box(500, 300, 510, 314), 20 * tick)
    before = view.frame()
    show(Box(100, 100, 140, 114), 0)
    show(Box(500, 300, 510, 314), 255)
    assert view.changes_since(before) == [Box(100, 100, 140, 114)]
