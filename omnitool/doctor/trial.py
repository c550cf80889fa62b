"""Tries a click and typing, in a scratch window or in a sandbox that is thrown away afterwards."""

import asyncio
import os
import shutil
import sys
import tempfile
from collections.abc import Awaitable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from time import monotonic

from omnitool.desktop.base import Desktop
from omnitool.desktop.changes import is_window_sized
from omnitool.desktop.guest import About, Guest
from omnitool.desktop.local import scratch, x_variable
from omnitool.doctor.finding import Finding, skipped
from omnitool.errors import DesktopError, OmnitoolError, Surprise, one_line
from omnitool.parser import Parser
from omnitool.screen import Box, Screen

ASCII_TEXT = "C:\\A_b (1)\\x@y.txt? 'yz' \"aq\""
"""Holds the keys that differ between layouts, and those that need Shift."""
OTHER_TEXT = " Zoë € 東京"
_WAIT_S = 10
_CLICK_REMEDY = "Unlock the screen, leave the mouse alone, and check that the desktop is not shared view-only."
_TYPING_REMEDY = "Leave the keyboard alone, switch off any input method, and for a VM check --keyboard."


async def try_in_scratch_window(desktop: Desktop, running: Awaitable[str]) -> list[Finding]:
    window = scratch.Scratch(desktop, running)
    try:
        try:
            click = Finding("click", True, f"It hit a 16-pixel target at {list(await window.click())}.")
        except scratch.NoWindow as error:
            remedy = "Outside Windows it needs Python's Tk (python3-tk on Debian and Ubuntu)."
            return skipped(f"No scratch window could be opened ({error}). {remedy}", "click", "typing")
        except OmnitoolError as error:
            return _click_failed(error)
        try:
            text = await _typable_text(desktop)
            return [click, _compare(text, await window.type(text))]
        except OmnitoolError as error:
            return [click, _failed("typing", error, _TYPING_REMEDY)]
    finally:
        with suppress(OmnitoolError):
            await window.close()


async def run_here(display: str) -> str:
    python = (
        sys.executable if sys.platform != "linux" or find_spec("_tkinter") else shutil.which("python3", path=os.defpath)
    )
    environment = os.environ | x_variable(display)
    process = await asyncio.create_subprocess_exec(
        python or sys.executable,
        *("-I", "-c", scratch.program(windows=sys.platform == "win32")),
        env=environment,
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    try:
        return (await process.communicate())[0].decode(errors="replace")
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()


async def run_in_guest(guest: Guest, about: About) -> str:
    code = scratch.program(windows=about.system.lower().startswith("win"))
    return (await guest.run_code(code, scratch.LIFETIME_S + 5)).output


async def try_in_spare_sandbox(parser: Parser | None) -> list[Finding]:
    """The user's own sandbox may have their work open, and its editor remembers what is typed."""
    from omnitool.desktop.sandbox.control import Sandbox
    from omnitool.desktop.sandbox.places import Places

    if not parser:
        return skipped("In the sandbox this needs a working parser.", "click", "typing")
    remedy = "Run scripts/install to complete the sandbox's programs."
    findings: list[Finding] = []
    with tempfile.TemporaryDirectory(prefix="omnitool-doctor-") as folder:
        try:
            async with Sandbox(places=Places(Path(folder))).open() as desktop:
                await _open_editor(desktop, parser)
                findings.append(Finding("click", True, "It opened the editor, in a sandbox made for the check."))
                text = await _typable_text(desktop)
                findings.append(_compare(text, await _type_and_save(desktop, text, Places(Path(folder)).home)))
        except OmnitoolError as error:
            return [*findings, _failed("typing", error, remedy)] if findings else _click_failed(error, remedy)
    return findings


async def _open_editor(desktop: Desktop, parser: Parser) -> None:
    if not (launcher := find_word(await parser.parse(desktop.view.pixels), "Editor")):
        raise DesktopError("the sandbox's panel shows no Editor button")
    await desktop.move(launcher.centre)
    await _await_window(desktop, desktop.click("left", 1), "a click on Editor opened no window")


async def _type_and_save(desktop: Desktop, text: str, home: Path) -> str:
    await desktop.type(text)
    await desktop.view.still(0.3)
    await _await_window(desktop, desktop.press(("ctrl", "s")), "Ctrl+S opened no dialog in the editor")
    await desktop.press(("ctrl", "a"))
    await desktop.type("~/typed")
    await desktop.view.settle(desktop.view.frame(), 0.3, 0.3)  # the dialog ignores Enter until it has checked the name
    await _await_window(desktop, desktop.press(("enter",)), "Enter did not close the editor's dialog")
    try:
        return (home / "typed").read_text("utf-8", "replace").removesuffix("\n")
    except OSError:
        raise DesktopError("the editor saved no file under the name that was typed") from None


async def _await_window(desktop: Desktop, sending: Awaitable[None], otherwise: str) -> None:
    before, deadline = desktop.view.frame(), monotonic() + _WAIT_S
    await sending
    while not any(is_window_sized(box) and box.height > 150 for box in desktop.view.changes_since(before)):
        if monotonic() > deadline:
            raise DesktopError(otherwise)
        await desktop.view.next_update(0.1)
    await desktop.view.still(0.3)


async def _typable_text(desktop: Desktop) -> str:
    with suppress(Surprise):
        await desktop.check_typable(ASCII_TEXT + OTHER_TEXT)
        return ASCII_TEXT + OTHER_TEXT
    return ASCII_TEXT


def _compare(sent: str, arrived: str) -> Finding:
    if arrived != sent:
        return Finding("typing", False, one_line(f"{sent} arrived as {arrived[:100] or 'nothing'}. {_TYPING_REMEDY}"))
    limit = "" if OTHER_TEXT in sent else " Characters beyond the keyboard's are refused here."
    return Finding("typing", True, f"{len(sent)} characters arrived exactly.{limit}")


def find_word(screen: Screen, word: str) -> Box | None:
    for element in screen.elements:
        if word.lower() in element.content.lower():
            return next((each.box for each in element.words if word.lower() in each.text.lower()), element.box)
    return None


def _click_failed(error: OmnitoolError, remedy: str = _CLICK_REMEDY) -> list[Finding]:
    return [_failed("click", error, remedy), *skipped("Without a click, keys could reach another window.", "typing")]


def _failed(name: str, error: OmnitoolError, remedy: str) -> Finding:
    cause = str(error)
    # A whole sentence comes from the desktop, with a remedy of its own.
    return Finding(name, False, cause if cause.endswith(".") else f"{cause[:1].upper()}{cause[1:]}. {remedy}")
