"""What is particular to QEMU's VNC server, against a real one. tests/test_conformance.py has the rest."""

import asyncio
import signal
import socket
import subprocess
from time import monotonic

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from omnitool.desktop.guest import Guest
from omnitool.desktop.layouts import LAYOUTS
from omnitool.desktop.rfb_qemu import CAPS_LOCK
from omnitool.desktop.vnc import open_vnc
from omnitool.desktop.vnc_link import Endpoint
from omnitool.errors import InputError, Surprise
from omnitool.keys import parse_chord
from tests.support.qemu import Qemu
from tests.support.subjects import LEFT, WHEEL_DOWN, eventually, in_sandbox, on_qemu
from tests.support.x11 import free_port, wait_for

pytestmark = pytest.mark.anyio
ASCII = {chr(code) for code in range(32, 127)}


def lights(desktop):
    return desktop._link.connection.qemu.lights


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


async def shape_becomes(desktop, width, height):
    async with asyncio.timeout(10):
        while desktop.view.pixels.shape != (height, width, 3):
            await desktop.view.next_update(1)


@pytest.mark.parametrize(
    ("layout", "row", "beyond"), [("uk", '"@£€', "ä"), ("de", "yz@€^`é", "ñ"), ("fr", "aq1@ê", "~")]
)
async def test_every_character_that_is_not_where_a_us_keyboard_has_it(qemu, layout, row, beyond):
    strokes = LAYOUTS[layout].strokes
    assert ASCII - set(strokes) == ({"~", "`"} if layout == "fr" else set())
    text = row + "".join(char for char in strokes if strokes[char] != LAYOUTS["us"].strokes.get(char))
    async with on_qemu(qemu, layout) as console:
        with pytest.raises(Surprise, match="nothing was typed"):
            await console.desktop.type(f"abc{beyond}")
        await console.desktop.type(text)
        await console.holds(text)

        # Text that grew for seconds is no ticking clock: what is typed next still counts as a change.
        await console.desktop.view.still()
        before = console.desktop.view.frame()
        await console.desktop.type("W")
        assert await console.desktop.view.settle(before, patience=0.5)


@st.composite
def layouts_and_texts(draw):
    layout = draw(st.sampled_from(sorted(LAYOUTS)))
    on_keys = st.sampled_from(sorted(LAYOUTS[layout].strokes))
    printable = st.characters(categories=["L", "M", "N", "P", "S", "Zs"]) | st.sampled_from("（）；－")
    text = draw(st.text(on_keys, min_size=4, max_size=10))
    stranger = draw(printable) if draw(st.integers(0, 3)) == 3 else ""
    return layout, text[:2] + stranger + text[2:], draw(st.booleans())


@settings(max_examples=14, phases=[Phase.generate])
@given(case=layouts_and_texts())
def test_printable_text_is_exact_or_nothing_is_sent(qemu, case):
    layout, text, caps_lock = case

    async def attempt():
        async with on_qemu(qemu, layout) as console:
            desktop = console.desktop
            for _ in range(caps_lock):
                await desktop.press(("capslock",))
            try:
                if set(text) <= set(LAYOUTS[layout].strokes):
                    await desktop.type(text)
                    await console.holds(text)
                else:
                    with pytest.raises(Surprise, match="nothing was typed"):
                        await desktop.type(text)
                    await desktop.type(".")
                    await console.holds(".")
                assert bool(lights(desktop) & CAPS_LOCK) == caps_lock
            finally:
                for _ in range(caps_lock):
                    await desktop.press(("capslock",))

    asyncio.run(attempt())


async def test_chords_follow_the_layout_and_qemus_own_are_refused(qemu):
    async with on_qemu(qemu, "de") as console:
        for chord in ("ctrl+z", "alt+y", "shift+7", "left", "f5", "delete"):
            await console.desktop.press(parse_chord(chord))
        for chord, cause in (("ctrl+alt+2", "own consoles"), ("f13", "cannot be pressed")):
            with pytest.raises(Surprise, match=cause):
                await console.desktop.press(parse_chord(chord))
        await console.holds("\x1a\x1by/\x1b[D\x1b[[E\x1b[3~")


async def test_a_plain_address_is_taken_for_a_us_keyboard_and_a_dead_helper_does_not_matter(qemu):
    async with on_qemu(qemu) as console:
        dead = Guest.at(f"http://127.0.0.1:{free_port()}", "token")
        async with open_vnc(Endpoint.from_url(qemu.url), dead) as desktop:
            with pytest.raises(Surprise, match="helper could type it, but does not answer"):
                await desktop.type("ab（c")
            await desktop.type("A:\\")
            point = await console.pad()
            await desktop.move(point)
            await desktop.wheel("right", 1)
        await console.holds("A:\\")
        await eventually(console.buttons, [(WHEEL_DOWN, down, *point) for down in (True, False)])
    with pytest.raises(InputError, match="us, uk, de, fr"):
        await open_vnc(Endpoint.from_url(qemu.url), keyboard="dvorak").__aenter__()


async def test_the_helper_takes_what_keys_cannot_type_and_knows_the_layout(qemu, tmp_path):
    # The guest has no Python, so the real helper runs in the sandbox, and its text shows up there.
    async with in_sandbox(tmp_path) as form, on_qemu(qemu) as console:
        await form.empty_field()
        await eventually(form.desktop.guest.alive, True)
        async with open_vnc(Endpoint.from_url(qemu.url), form.desktop.guest, keyboard="de") as desktop:
            await desktop.type('"Zoë" 東京 🙂')
            await desktop.type("yz@")
        await form.holds('"Zoë" 東京 🙂')
        await console.holds("yz@")


async def test_stop_ends_typing_at_once_and_leaves_the_keyboard_as_it_was(qemu):
    async with on_qemu(qemu) as console:
        desktop = console.desktop
        await desktop.press(("capslock",))
        before = lights(desktop)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(desktop.type("A" * 5000), 0.4)

        async def read_lights():
            return lights(desktop)

        await eventually(read_lights, before)
        await desktop.press(("capslock",))
        await desktop.type("b")

        async def without_the_start():
            return (await console.text()).lstrip("A")

        await eventually(without_the_start, "b")
        assert len(await console.text()) < 25


async def test_a_stalled_qemu_loses_no_key(qemu, monkeypatch):
    """Sent by the clock alone, keys would pile up in the socket and overflow QEMU's queue when it woke."""
    monkeypatch.setattr("omnitool.desktop.qemu_keyboard.EVENT_GAP_S", 0)
    async with on_qemu(qemu) as console:
        asyncio.get_running_loop().call_later(0.3, qemu.process.send_signal, signal.SIGCONT)
        qemu.process.send_signal(signal.SIGSTOP)
        await console.desktop.type("abcdefghij" * 18)
        await console.holds("abcdefghij" * 18)


async def test_a_change_on_an_idle_screen_shows_at_once(qemu):
    async with on_qemu(qemu) as console:
        view, delays = console.desktop.view, []
        await asyncio.sleep(1.6)  # left alone, QEMU would by now look every 0.4 s
        for word in ("first", "second", "third"):
            before = view.frame()
            qemu.run(f"echo {word} >/dev/tty1")
            began = monotonic()
            while not view.changes_since(before):
                await view.next_update(4)
            delays.append(monotonic() - began)
            await asyncio.sleep(0.3)
        assert max(delays) < 0.15


async def test_settling_outlasts_a_blank_screen(qemu):
    async with on_qemu(qemu) as console:
        view = console.desktop.view
        before = view.frame()
        qemu.run("(printf '\\033[H\\033[J'; sleep 0.7; echo Locked for now) >/dev/tty1 &")
        assert await view.settle(before)
        assert view.pixels.any()


async def test_a_resize_and_a_reboot_are_followed(qemu):
    async with on_qemu(qemu) as console:
        desktop = console.desktop
        before, connection = desktop.view.frame(), desktop._link.connection
        qemu.set_size((1000, 600))  # QEMU rounds widths up to 16 inside
        await shape_becomes(desktop, 1000, 600)
        assert [tuple(box) for box in desktop.view.changes_since(before)] == [(0, 0, 1000, 600)]
        await console.pad()
        await desktop.move((990, 590))
        await desktop.click("left", 1)
        await eventually(console.buttons, [(LEFT, True, 990, 590), (LEFT, False, 990, 590)])

        await desktop.press(("capslock",))
        qemu.start("reboot -f")
        await asyncio.to_thread(qemu.wait_for_boot)
        await shape_becomes(desktop, 720, 400)
        await console.empty_field()
        await desktop.type("Back")
        await console.holds("Back")
        assert desktop._link.connection is connection


async def test_with_a_keymap_of_its_own_qemu_types_plain_keys_and_dead_keys_are_refused(capfd, monkeypatch):
    monkeypatch.setattr("omnitool.desktop.qemu_keyboard._LIGHT_S", 0.7)
    with Qemu("-k", "de") as qemu:
        async with on_qemu(qemu, "de") as console:
            with pytest.raises(Surprise, match="without -k"):
                await console.desktop.type("café")
            await console.desktop.type("yz@€<Ä")
            await console.holds("yz@€<Ä")
    assert "no scancode" not in capfd.readouterr().err


async def test_a_vm_with_no_tablet_and_no_lights_refuses_clicks_and_does_not_hang(monkeypatch):
    monkeypatch.setattr("omnitool.desktop.qemu_keyboard._LIGHT_S", 0.1)
    port = free_port()
    command = ["qemu-system-x86_64", "-S", "-nodefaults", "-vga", "std", "-vnc", f"127.0.0.1:{port - 5900}"]
    with subprocess.Popen(command) as process:
        try:
            wait_for(lambda: is_listening(port))
            async with open_vnc(Endpoint.from_url(f"vnc://127.0.0.1:{port}")) as desktop:
                with pytest.raises(Surprise, match="usb-tablet"):
                    await desktop.click("left", 1)
                await asyncio.wait_for(desktop.press(("capslock",)), 2)  # no light will come
        finally:
            process.kill()
