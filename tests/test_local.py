"""The local desktop, on real X servers started here."""

import asyncio
import string
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest

from omnitool import api
from omnitool.desktop.local import open_local
from omnitool.errors import DesktopError, InputError, Stopped, Surprise
from omnitool.keys import parse_chord
from omnitool.runs.step import Outcome
from omnitool.screen import Box, Screen
from omnitool.settings import Settings
from tests.support.x11 import Xvnc, frozen, wait_for, watch_until

pytestmark = pytest.mark.anyio
NAME_FIELD = (300, 52)
TARGET = """
import sys, tkinter as tk
root = tk.Tk()
root.overrideredirect(True)
size = round(16 * root.winfo_fpixels("1i") / 96) if sys.argv[3] == "scaled" else 16
root.geometry(f"{size}x{size}+{sys.argv[1]}+{sys.argv[2]}")
root.configure(background="#ff00ff")
root.bind("<Button-1>", lambda event: (print(size, event.x, event.y), root.destroy()))
root.mainloop()
"""


def run(xvnc, *command):
    program = xvnc.launch(*command, stdout=subprocess.PIPE, text=True)
    output = program.communicate(timeout=20)[0]
    assert program.returncode == 0
    return output


def throw(xvnc, x=0, y=0):
    """As the person would: from another client than ours."""
    run(xvnc, "xdotool", "mousemove", str(x), str(y))


async def focus_name(desktop):
    await desktop.move(NAME_FIELD)
    await desktop.click("left", 1)


async def name_becomes(form, text):
    with suppress(AssertionError):
        await asyncio.to_thread(wait_for, lambda: form.tell("read")["Name"] == text, 3)
    assert form.tell("read")["Name"] == text


async def hit_target(desktop, xvnc, x, y, size="fixed"):
    """Find a target in the picture and click its last pixel. Returns where it was seen, and its own report."""
    target = xvnc.launch("/usr/bin/python3", "-c", TARGET, str(x), str(y), size, stdout=subprocess.PIPE, text=True)

    def magenta():
        return np.argwhere(desktop.view.pixels[..., 0].astype(int) - desktop.view.pixels[..., 1] == 255)

    await watch_until(desktop, lambda: len(magenta()))
    top, left = magenta()[0]
    await desktop.move(tuple(map(int, magenta()[-1][::-1])))
    await desktop.click("left", 1)
    report = target.communicate(timeout=10)[0].split()
    await watch_until(desktop, lambda: not len(magenta()))
    return (left, top), list(map(int, report))


async def test_a_small_target_at_150_percent_and_on_a_second_monitor():
    with Xvnc("-SecurityTypes", "None", "-dpi", "144", size="3200x1080") as xvnc:
        run(xvnc, "xrandr", "--setmonitor", "left", "1920/338x1080/190+0+0", "VNC-0")
        run(xvnc, "xrandr", "--setmonitor", "right", "1280/226x720/127+1920+0", "none")
        async with open_local(xvnc.display) as desktop:
            assert desktop.layout.monitors == (Box(0, 0, 1920, 1080), Box(1920, 0, 3200, 720))
            assert await hit_target(desktop, xvnc, 700, 900, "scaled") == ((700, 900), [24, 23, 23])
            assert await hit_target(desktop, xvnc, 2900, 400) == ((2900, 400), [16, 15, 15])
            with pytest.raises(Surprise, match="none of the monitors"):
                await desktop.move((2900, 900))


async def test_a_picture_that_does_not_start_at_the_origin(xvnc):
    run(xvnc, "xrandr", "--setmonitor", "only", "600/160x400/106+300+200", "VNC-0")
    async with open_local(xvnc.display) as desktop:
        assert await hit_target(desktop, xvnc, 500, 300) == ((200, 100), [16, 15, 15])


async def test_the_resolution_changes_mid_run(xvnc):
    async with open_local(xvnc.display) as desktop:
        await desktop.move((500, 300))
        run(xvnc, "xrandr", "-s", "1920x1080")
        with pytest.raises(Surprise, match="just changed"):
            await desktop.click("left", 1)
        assert await hit_target(desktop, xvnc, 1800, 1000) == ((1800, 1000), [16, 15, 15])
        run(xvnc, "xrandr", "-s", "800x600")  # pushes the pointer into the new corner, which is no throw
        await watch_until(desktop, lambda: desktop.view.pixels.shape == (600, 800, 3))
        assert desktop.pointer is None
        await asyncio.sleep(0.1)
        assert await hit_target(desktop, xvnc, 700, 500) == ((700, 500), [16, 15, 15])


async def test_buttons_land_where_aimed_though_the_mouse_is_nudged_and_left_handed(form):
    async with open_local(form.xvnc.display) as desktop:
        await desktop.move(NAME_FIELD)
        await watch_until(desktop, lambda: desktop.over_text)
        await desktop.move(form.PAD)
        await watch_until(desktop, lambda: not desktop.over_text)
        run(form.xvnc, "xmodmap", "-e", "pointer = 3 2 1")
        throw(form.xvnc, 900, 500)
        await desktop.click("left", 2)
        await desktop.click("right", 1)
        await desktop.wheel("down", 1)
    presses = [(event["button"], tuple(event["at"])) for event in form.details("ButtonPress")]
    assert presses == [(button, form.PAD) for button in (1, 1, 3, 5)]


@pytest.mark.parametrize("layout", ["us", "de", "fr", "ru,us"])
async def test_text_is_exact_on_any_layout_with_caps_lock_on(form, layout):
    run(form.xvnc, "setxkbmap", layout)
    text = string.printable[:95] + 'O\'Brien "Zoë" 東京 🙂 ab（c yz@€ É'
    before = run(form.xvnc, "xmodmap", "-pke")
    async with open_local(form.xvnc.display) as desktop:
        await focus_name(desktop)
        await desktop.press(("capslock",))
        await desktop.type("old")
        await desktop.press(parse_chord("ctrl+a"))
        await desktop.type(text)
        await name_becomes(form, text)
    assert "Caps Lock:   on" in run(form.xvnc, "xset", "q")
    assert run(form.xvnc, "xmodmap", "-pke") == before


async def test_a_burst_and_more_characters_than_spare_keys_reach_a_program_that_lags(xvnc, tmp_path, monkeypatch):
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", "disabled:")
    monkeypatch.setenv("NO_AT_BRIDGE", "1")
    text = "abcdefghij" * 60 + "".join(chr(0x4E00 + offset) for offset in range(100))
    (file := tmp_path / "note.txt").touch()
    editor = xvnc.launch("mousepad", "--disable-server", str(file))
    run(xvnc, "xdotool", "search", "--sync", "--onlyvisible", "--name", "note.txt", "windowfocus", "--sync")
    async with open_local(xvnc.display) as desktop:
        await desktop.view.still(0.2)
        await desktop.type(text[:600])
        with frozen(editor):
            typing = asyncio.create_task(desktop.type(text[600:]))
            await asyncio.sleep(0.5)
        await typing
        await desktop.press(parse_chord("ctrl+s"))
    assert wait_for(file.read_text).rstrip("\n") == text


async def test_text_that_would_not_be_exact_is_refused_before_any_key(form, monkeypatch):
    async with open_local(form.xvnc.display) as desktop:
        await focus_name(desktop)
        with pytest.raises(Surprise, match="not a character that can be typed"):
            await desktop.type("ab\x08c")
        monkeypatch.setattr("omnitool.desktop.local.desktop.STALL_LIMIT_S", 0.1)
        run(form.xvnc, "xdotool", "keydown", "ctrl")
        with pytest.raises(Surprise, match=r"only 0 of 3 .* held down"):
            await desktop.type("abc")
        run(form.xvnc, "xdotool", "keyup", "ctrl")
        with pytest.raises(Surprise, match="shorter parts"):  # Tk answers no pings
            await desktop.type("a" + "".join(chr(0x4E00 + offset) for offset in range(100)))
        await desktop.type("東京")
        await name_becomes(form, "東京")


async def test_chords_are_real_keys(form):
    async with open_local(form.xvnc.display) as desktop:
        await desktop.move(form.PAD)
        form.tell("read")  # by now the pad has the focus
        for chord in ("Ctrl+Shift+s", "ctrl++", "f20"):
            await desktop.press(parse_chord(chord))
    keys = [event["key"] for event in form.details("KeyPress")]
    assert keys == ["Control_L", "Shift_L", "S", "Control_L", "Shift_L", "plus", "F20"]
    assert len(form.details("KeyRelease")) == len(keys)


async def test_a_throw_releases_what_is_held(form):
    with pytest.raises(Stopped, match="corner"):
        async with asyncio.timeout(10), open_local(form.xvnc.display) as desktop:
            await desktop.move(form.PAD)
            form.tell("read")  # by now the pad has the focus
            async with desktop.keys_down(("ctrl",)), desktop.button_down("left"):
                throw(form.xvnc, 1023, 639)
                await asyncio.Event().wait()
    assert asyncio.current_task().cancelling() == 0
    assert form.events[:3] == ["KeyPress", "ButtonPress", "ButtonRelease"]
    async with open_local(form.xvnc.display) as desktop:  # the pointer still lies in the corner
        await desktop.move(form.PAD)
        await desktop.click("left", 1)
    assert form.details("ButtonPress")[-1]["state"] == 0


async def test_a_mere_viewer_is_not_stopped(xvnc):
    async with open_local(xvnc.display) as desktop:
        await desktop.ready()
        throw(xvnc)
        await asyncio.sleep(0.1)
        run(xvnc, "xsetroot", "-solid", "#ff0000")
        await watch_until(desktop, lambda: tuple(desktop.view.pixels[0, 0]) == (255, 0, 0))
    assert asyncio.current_task().cancelling() == 0


async def test_nothing_is_sent_after_a_throw(form):
    with pytest.raises(Stopped):
        async with open_local(form.xvnc.display) as desktop:
            await desktop.move(form.PAD)
            throw(form.xvnc)
            await desktop.click("left", 1)
    assert form.events == []
    assert run(form.xvnc, "xdotool", "getmouselocation").startswith("x:0 y:0 ")


async def test_a_run_clicks_in_every_corner_and_ends_as_stopped_on_a_throw(xvnc, monkeypatch):
    class NoElements:
        async def parse(self, pixels):
            return Screen(pixels, (), pixels)

    monkeypatch.setattr("omnitool.wiring.executors.make_parser", lambda settings: NoElements())
    monkeypatch.setattr("omnitool.executor.watch.PATIENCE_S", 0.1)
    corners = [[0, 0], [1023, 0], [1023, 639], [1, 638]]
    script = [
        [{"action": "click", "target": corner} for corner in corners],
        [{"action": "wait", "seconds": 20}],
        [{"action": "done", "answer": "too late"}],
    ]
    runs = []

    def on_change(latest):
        runs.append(latest)
        if len(latest.steps) == 1 and not latest.outcome:
            throw(xvnc, 0, 639)

    with suppress(Stopped):
        await api.run_async("Click", Settings.load(desktop=f"local{xvnc.display}"), on_change, script)
    assert runs[-1].outcome == Outcome.STOPPED
    assert [list(effect.point) for effect in runs[-1].steps[0].effects] == corners
    assert runs[-1].totals.seconds < 15


async def test_a_display_that_freezes_or_ends(xvnc, monkeypatch):
    async with open_local(xvnc.display) as desktop:
        with monkeypatch.context() as patch:
            patch.setattr("omnitool.desktop.local.worker.TIMEOUT_S", 0.2)
            patch.setattr("omnitool.desktop.local.live.BLIND_LIMIT_S", 0.1)
            with xvnc.frozen(), pytest.raises(DesktopError, match="has not answered"):
                await desktop.sync()
        await desktop.sync()
        monkeypatch.setattr("omnitool.desktop.local.live.BLIND_LIMIT_S", 0.1)
        xvnc.stop()
        with pytest.raises(DesktopError, match=r"Lost the desktop|cannot be read"):
            await desktop.ready()


async def test_what_stands_in_the_way_is_named(monkeypatch):
    async def refusal(display, error=DesktopError):
        with pytest.raises(error) as caught:
            async with open_local(display):
                pass
        return str(caught.value)

    for name in ("DISPLAY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE"):
        monkeypatch.delenv(name, raising=False)
    assert "DISPLAY is not set" in await refusal(None)
    assert "not an X display" in await refusal("one", InputError)
    with Xvnc("-SecurityTypes", "None", "-extension", "XTEST") as xvnc:
        assert "lacks the XTEST extension" in await refusal(xvnc.display)
        monkeypatch.setenv("DISPLAY", xvnc.display)
        monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-0")
        assert "Wayland" in await refusal(None)
        monkeypatch.setitem(sys.modules, "mss", None)
        assert "`local` extra" in await refusal(xvnc.display)
