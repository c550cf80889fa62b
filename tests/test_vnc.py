"""The RFB client against real Xvnc."""

import asyncio
import subprocess
from dataclasses import replace

import pytest

from omnitool.desktop.vnc import open_vnc
from omnitool.desktop.vnc_link import Endpoint
from omnitool.errors import DesktopError
from omnitool.keys import parse_chord
from tests.support.x11 import Form, Xvnc, watch_until

pytestmark = pytest.mark.anyio
NAME_FIELD = (300, 52)


def connect(server, password=None):
    return open_vnc(Endpoint.from_url(server.url, password))


async def type_into_name(desktop, form, text):
    await desktop.move(NAME_FIELD)
    await desktop.click("left", 1)
    await desktop.type(text)
    await desktop.sync()
    await desktop.view.still(0.2)
    return form.tell("read")["Name"]


async def test_far_more_characters_than_xvnc_has_spare_keys_arrive_whatever_its_name():
    text = "".join(chr(0x4E00 + offset) for offset in range(300))
    with Xvnc("-SecurityTypes", "None", "-desktop", "QEMU (not really)") as server:
        async with connect(server) as desktop:
            assert await type_into_name(desktop, Form(server), text) == text


async def test_text_is_exact_with_caps_lock_on_and_a_german_layout(form):
    assert form.xvnc.launch("setxkbmap", "de").wait() == 0
    async with connect(form) as desktop:
        await desktop.press(("capslock",))
        assert await type_into_name(desktop, form, "yz@ YZ/_") == "yz@ YZ/_"
        assert await type_into_name(desktop, form, "€ß") == "yz@ YZ/_€ß"


async def test_pasted_text_leaves_what_was_copied_on_the_clipboard(form):
    async with connect(form) as desktop:
        await type_into_name(desktop, form, "copied")
        for chord in ("ctrl+a", "ctrl+c", "end"):
            await desktop.press(parse_chord(chord))
            await desktop.view.settle(desktop.view.frame(), 0.2)
        await desktop.type(" ü ")
        before = desktop.view.frame()
        await desktop.press(parse_chord("ctrl+v"))
        await desktop.view.settle(before, quiet=0.2)
        assert form.tell("read")["Name"] == "copied ü copied"


async def test_shift_is_a_real_key_and_unicode_comes_as_keys_where_nothing_pastes(form):
    async with connect(form) as desktop:
        await desktop.move(form.PAD)
        await desktop.view.still(0.2)
        await asyncio.sleep(0.1)
        await desktop.type("a!")
        await desktop.press(parse_chord("Ctrl+Shift+s"))
        await desktop.type("é")
        await desktop.sync()
    keys = [event["key"] for event in form.details("KeyPress")]
    assert keys[:6] == ["a", "Shift_L", "exclam", "Control_L", "Shift_L", "S"]
    assert keys[-1] == "eacute"
    assert len(form.details("KeyRelease")) == len(keys)


async def test_cancelling_releases_held_keys_and_buttons(form):
    async with connect(form) as desktop:
        await desktop.move(form.PAD)
        await asyncio.sleep(0.1)
        with pytest.raises(TimeoutError):
            async with asyncio.timeout(0.1), desktop.keys_down(("ctrl",)), desktop.button_down("left"):
                await asyncio.Event().wait()
        await desktop.sync()
        assert form.events == ["KeyPress", "ButtonPress", "ButtonRelease", "KeyRelease"]


@pytest.mark.parametrize("protocol", ["-Protocol3.3=0", "-Protocol3.3=1"])
async def test_vnc_password(tmp_path, protocol):
    stored = subprocess.run(["tigervncpasswd", "-f"], input=b"long password\n", capture_output=True, check=True).stdout
    (tmp_path / "password").write_bytes(stored)
    with Xvnc("-SecurityTypes", "VncAuth", "-PasswordFile", str(tmp_path / "password"), protocol) as server:
        async with connect(server, "long password") as desktop:
            assert desktop.view.pixels.shape == (640, 1024, 3)
        for password, cause in (("wrong", "refused the password"), (None, "asks for a password")):
            with pytest.raises(DesktopError, match=cause):
                async with connect(server, password):
                    pass


async def test_the_copy_kept_by_updates_equals_a_fresh_one_and_viewers_share(form):
    async with open_vnc(replace(Endpoint.from_url(form.url), remote=True)) as first:
        for command in ("dialog", "move", "rows Figs"):
            before = first.view.frame()
            form.tell(command)
            assert await first.view.settle(before, quiet=0.2)
        connection = first._link.connection
        async with connect(form) as second:
            for viewer in (first, second):  # a viewer that has not moved the pointer gets it drawn in
                await viewer.move((1000, 600))
                await viewer.sync()
                await viewer.view.still()
            assert (first.view.pixels == second.view.pixels).all()
        await first.sync()
        assert first._link.connection is connection


async def test_resizing(form):
    async with connect(form) as desktop:
        assert form.xvnc.launch("xrandr", "-s", "1920x1080").wait() == 0
        await watch_until(desktop, lambda: desktop.view.pixels.shape == (1080, 1920, 3))
        assert await type_into_name(desktop, form, "still here") == "still here"


async def test_reconnecting_and_giving_up(xvnc, monkeypatch):
    async with connect(xvnc) as desktop:
        xvnc.stop()
        xvnc.start()
        form = Form(xvnc)
        await desktop.sync()
        assert await type_into_name(desktop, form, "back") == "back"

        monkeypatch.setattr("omnitool.desktop.vnc_link.RECONNECT_TIMEOUT_S", 0.3)
        with xvnc.frozen(), pytest.raises(DesktopError, match="Lost the desktop"):
            await desktop.sync()


async def test_the_pointers_shape_tells_a_text_field(form):
    async with connect(form) as desktop:
        await desktop.move(NAME_FIELD)
        await watch_until(desktop, lambda: desktop.over_text)
        await desktop.move(form.PAD)
        await watch_until(desktop, lambda: not desktop.over_text)
