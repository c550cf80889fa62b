"""Desktops for the conformance suite, each with a witness inside that tells what really arrived."""

import asyncio
import os
import shutil
from contextlib import asynccontextmanager
from pathlib import Path
from time import monotonic

import pytest

import omnitool
from omnitool.desktop.local import open_local
from omnitool.desktop.sandbox.control import Sandbox
from omnitool.desktop.vnc import open_vnc
from omnitool.desktop.vnc_link import Endpoint
from omnitool.errors import Surprise
from tests.support.x11 import Form, Xvnc

LEFT, MIDDLE, RIGHT, WHEEL_UP, WHEEL_DOWN = range(1, 6)


async def eventually(read, wanted, seconds=10):
    deadline = monotonic() + seconds
    while (value := await read()) != wanted and monotonic() < deadline:
        await asyncio.sleep(0.02)
    assert value == wanted, f"{value!r} is not {wanted!r}"


class Subject:
    selects_words = True
    may_refuse = False
    """Whether text beyond the keyboard may be refused."""

    def __init__(self, desktop):
        self.desktop = desktop

    async def empty_field(self):
        """Leave the focus in a field that holds nothing."""
        raise NotImplementedError

    async def text(self):
        raise NotImplementedError

    async def holds(self, text):
        await eventually(self.text, text)

    async def pad(self):
        """A point around which `buttons` is recorded from now on."""
        pytest.skip("nothing in this guest reports raw pointer events")

    async def buttons(self):
        """(button, is down, x, y) for each event."""
        raise NotImplementedError


class FormSubject(Subject):
    def __init__(self, desktop, form):
        super().__init__(desktop)
        self._form = form
        form.tell("where")
        self._left, self._top = form.details("where")[-1]["at"]

    async def empty_field(self):
        self._form.tell("clear")
        await self.desktop.move((self._left + 280, self._top + 32))
        await self.desktop.click("left", 1)
        await self.desktop.sync()
        await self.desktop.view.still()

    async def text(self):
        return self._form.tell("read")["Name"]

    async def pad(self):
        self._form.log.clear()
        return self._left + 470, self._top + 310

    async def buttons(self):
        events = self._form.details("ButtonPress", "ButtonRelease")
        return [(event["button"], event["event"] == "ButtonPress", *event["at"]) for event in events]


class ConsoleSubject(Subject):
    """QEMU's text console, where only Backspace edits."""

    selects_words, may_refuse = False, True

    def __init__(self, desktop, qemu):
        super().__init__(desktop)
        self._qemu = qemu

    async def empty_field(self):
        self._qemu.run("printf '\\033[H\\033[JConsole\\n' >/dev/tty1")
        self._known = len(self._qemu.typed)
        await self.desktop.view.still()

    async def text(self):
        text = ""
        for char in self._qemu.typed[self._known :]:
            text = text[:-1] if char == "\x7f" else text + char
        return text

    async def pad(self):
        self._known_events = len(self._qemu.pointer_events)
        return 333, 222

    async def buttons(self):
        height, width = self.desktop.view.pixels.shape[:2]
        position, pending, found = [0, 0], [], []
        for index, (kind, code, value) in enumerate(self._qemu.pointer_events):
            if kind == 3:
                position[code] = round(value * (width, height)[code] / 0x7FFF)
            elif kind == 1:
                pending.append(({0x110: LEFT, 0x111: RIGHT, 0x112: MIDDLE}[code], bool(value)))
            elif (kind, code) == (2, 8):
                pending += [(WHEEL_UP if value > 0 else WHEEL_DOWN, down) for down in (True, False)] * abs(value)
            elif kind == 0:  # the end of one report
                found += [(*event, *position) for event in pending if index >= self._known_events]
                pending = []
        return found


class EditorSubject(Subject):
    """A scratch file in the guest's own editor, read back through the helper's clipboard.

    Keys are sent only after the helper has brought that file's window to the front.
    """

    FILE = "omnitool-conformance.txt"

    async def start(self):
        guest = self.desktop.guest
        self._clipboard = await guest.clipboard()
        await guest.put_file(self.FILE, b"")
        await guest.open(self.FILE)
        await eventually(self._is_in_front, True, 30)
        await self.desktop.view.still(1)

    async def finish(self):
        await self.empty_field()
        await self._press(("ctrl", "s"))
        await self.desktop.view.settle(self.desktop.view.frame(), 1, 0.5)
        await self._press(("ctrl", "w"))
        await self.desktop.guest.set_clipboard(self._clipboard)

    async def empty_field(self):
        await self._press(("ctrl", "a"), ("backspace",))
        await self.desktop.view.still(0.3)

    async def text(self):
        await self.desktop.guest.set_clipboard("")
        await self._press(("ctrl", "a"), ("ctrl", "c"))
        await asyncio.sleep(0.3)  # an empty field copies nothing, so there is no sign to wait for
        text = await self.desktop.guest.clipboard()
        await self._press(("ctrl", "end"))
        return text.replace("\r\n", "\n")

    async def _is_in_front(self):
        try:
            return bool(await self.desktop.guest.switch(Path(self.FILE).stem))
        except Surprise:
            return False

    async def _press(self, *chords):
        assert await self._is_in_front(), f"the window of {self.FILE} is gone, so no key was sent"
        for chord in chords:
            await self.desktop.press(chord)


class WatchedSubject(Subject):
    """With no helper there is no telling where keys would go, so none is sent."""

    async def empty_field(self):
        pytest.skip("typing is checked only through a running guest helper")


class _SandboxForm(Form):
    """The form, started inside the sandbox by a key binding and heard through pipes in its home."""

    def __init__(self, home):
        self.log, self._home = [], home
        (home / ".config/openbox").mkdir(parents=True)
        shutil.copy(Path(__file__).with_name("form.py"), home)
        for pipe in ("commands", "reports"):
            os.mkfifo(home / pipe)
        (home / ".config/openbox/rc.xml").write_text(
            '<openbox_config xmlns="http://openbox.org/3.4/rc"><keyboard><keybind key="F9"><action name="Execute">'
            "<command>sh -c 'exec python3 form.py &lt;commands >reports'</command>"
            "</action></keybind></keyboard></openbox_config>"
        )

    def attach(self):
        # Opened for both reading and writing, a pipe does not wait for its other end.
        commands, reports = (os.open(self._home / pipe, os.O_RDWR) for pipe in ("commands", "reports"))
        self._attach(os.fdopen(commands, "w"), os.fdopen(reports))


@asynccontextmanager
async def on_xvnc():
    with Xvnc() as server:
        form = Form(server)
        async with open_vnc(Endpoint.from_url(server.url)) as desktop:
            yield FormSubject(desktop, form)


@asynccontextmanager
async def on_local():
    with Xvnc() as server:
        form = Form(server)
        async with open_local(server.display) as desktop:
            yield FormSubject(desktop, form)


@asynccontextmanager
async def on_qemu(qemu, layout="us", guest=None):
    qemu.set_layout(layout)
    async with open_vnc(Endpoint.from_url(qemu.url), guest, layout) as desktop:
        subject = ConsoleSubject(desktop, qemu)
        await subject.empty_field()
        yield subject


@asynccontextmanager
async def in_sandbox(folder):
    with pytest.MonkeyPatch.context() as patch:
        for kind in ("DATA", "CACHE", "CONFIG"):
            patch.setenv(f"XDG_{kind}_HOME", str(folder / kind.lower()))
        sandbox = Sandbox()
        form = _SandboxForm(sandbox.places.home)
        async with sandbox.open() as desktop:
            await desktop.press(("f9",))
            await asyncio.to_thread(form.attach)
            await desktop.view.still(0.2)
            yield FormSubject(desktop, form)


@asynccontextmanager
async def on_own(name):
    async with omnitool.open_desktop(omnitool.Settings(desktop=name)) as desktop:
        for _ in range(5 if desktop.guest else 0):  # the helper may be starting
            if await desktop.guest.alive():
                subject = EditorSubject(desktop)
                await subject.start()
                yield subject
                await subject.finish()
                return
            await asyncio.sleep(1)
        yield WatchedSubject(desktop)
