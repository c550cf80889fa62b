"""Checks a set-up. Input goes only to a scratch window, or to a sandbox that is thrown away afterwards."""

import asyncio
import os
import shutil
import sys
import tempfile
from collections.abc import AsyncIterator, Awaitable
from contextlib import AsyncExitStack, suppress
from importlib.util import find_spec
from pathlib import Path
from time import monotonic

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from omnitool import wiring
from omnitool.desktop.base import Desktop
from omnitool.desktop.changes import is_window_sized
from omnitool.desktop.guest import About, Guest
from omnitool.desktop.local import scratch
from omnitool.doctor.finding import Finding as Finding
from omnitool.doctor.models import check_models as check_models
from omnitool.errors import DesktopError, OmnitoolError, Surprise, one_line
from omnitool.parser import Parser
from omnitool.screen import Box, Screen
from omnitool.settings import Settings

ASCII_TEXT = "C:\\A_b (1)\\x@y.txt? 'yz' \"aq\""
"""Holds the keys that differ between layouts, and those that need Shift."""
OTHER_TEXT = " Zoë € 東京"
_WORDS = {"Invoice": (60, 50), "Customer": (380, 250)}
_WAIT_S = 10
_HELPER_START_S = 5
_CLICK_REMEDY = "Unlock the screen, leave the mouse alone, and check that the desktop is not shared view-only."
_TYPING_REMEDY = "Leave the keyboard alone, switch off any input method, and for a VM check --keyboard."


async def check_all(settings: Settings) -> AsyncIterator[Finding]:
    """A finding each for the parser, desktop, helper, click, typing and models, whatever fails."""
    parser = wiring.make_parser(settings)
    yield (parsing := await _check_parser(parser, settings))
    # Gathered first, so that the desktop is never left open, or cancelled, around the caller's code.
    for finding in await _check_desktop(settings, parser if parsing.ok else None):
        yield finding
    async for finding in check_models(settings):
        yield finding


async def _check_parser(parser: Parser, settings: Settings) -> Finding:
    """On a picture drawn here, so the right answer is known and no screen leaves the machine."""
    picture = Image.new("RGB", (640, 360), "white")
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(18)
    for word, place in _WORDS.items():
        pen.text(place, word, "black", font)
    where = f"The parser at {settings.parser_url}" if settings.parser_url else "The built-in parser"
    remedy = "Check that server's weights and its log." if settings.parser_url else "Install omnitool again."
    began = monotonic()
    try:
        screen = await parser.parse(np.asarray(picture))
    except OmnitoolError as error:
        return Finding("parser", False, str(error))
    except Exception as error:  # such as a runtime that will not load: finding that is the point
        return Finding("parser", False, one_line(f"{where} failed with {error!r}. {remedy}"))
    for word, place in _WORDS.items():
        found = _find(screen, word)
        if not found or not found.holds(Box(*map(int, pen.textbbox(place, word, font))).centre):
            return Finding("parser", False, f"{where} did not find {word!r} where a test picture shows it. {remedy}")
    return Finding("parser", True, f"{where} read a test picture in {monotonic() - began:.1f} s.")


async def _check_desktop(settings: Settings, parser: Parser | None) -> list[Finding]:
    async with AsyncExitStack() as stack:
        try:
            settings = await asyncio.to_thread(wiring.choose_desktop, settings)
            desktop = await stack.enter_async_context(wiring.open_desktop(settings))
            await desktop.sync()
        except OmnitoolError as error:
            skipped = _skipped("The desktop cannot be reached.", "helper", "click", "typing")
            return [Finding("desktop", False, str(error)), *skipped]
        kind, _, which = settings.desktop.partition(":")
        screen = _check_picture(desktop, settings.desktop)
        helper, about = await _check_helper(desktop.guest, kind)
        if kind == "sandbox":
            await stack.aclose()
            tried = await _try_in_spare_sandbox(parser)
        elif kind == "local":
            tried = await _try_in_scratch_window(desktop, _run_here(which))
        elif desktop.guest and about and "code" in about.abilities and settings.allow_code:
            tried = await _try_in_scratch_window(desktop, _run_in_guest(desktop.guest, about))
        else:
            why = "Input would reach your programs. A scratch window needs the guest helper and --allow-code."
            tried = _skipped(why, "click", "typing")
        return [screen, helper, *tried]


def _check_picture(desktop: Desktop, name: str) -> Finding:
    box = Box.of(desktop.view.pixels)
    seen = f"{name} shows {box.width}x{box.height} pixels"
    if not desktop.view.pixels.any():
        return Finding("desktop", False, f"{seen}, all black. Wake or unlock it, or wait until it has started.")
    return Finding("desktop", True, f"{seen}.")


async def _check_helper(guest: Guest | None, kind: str) -> tuple[Finding, About | None]:
    if not guest:
        remedy = "" if kind == "local" else " To use one, give --guest-url and OMNITOOL_GUEST_TOKEN."
        return Finding("helper", None, f"This desktop has no guest helper, and works without.{remedy}"), None
    if kind == "sandbox":  # which has perhaps only just started
        await _await_helper(guest)
    try:
        about = await guest.about()
    except OmnitoolError as error:
        return Finding("helper", False, f"{error} Until then, runs work on pixels alone."), None
    offers = f"It runs on {about.system}, keyboard {about.keyboard or 'unknown'}, with: {', '.join(about.abilities)}."
    return Finding("helper", True, offers), about


async def _await_helper(guest: Guest) -> bool:
    deadline = monotonic() + _HELPER_START_S
    while not (alive := await guest.alive()) and monotonic() < deadline:
        await asyncio.sleep(0.1)
    return alive


async def _try_in_scratch_window(desktop: Desktop, running: Awaitable[str]) -> list[Finding]:
    window = scratch.Scratch(desktop, running)
    try:
        try:
            click = Finding("click", True, f"It hit a 16-pixel target at {list(await window.click())}.")
        except scratch.NoWindow as error:
            remedy = "Outside Windows it needs Python's Tk (python3-tk on Debian and Ubuntu)."
            return _skipped(f"No scratch window could be opened ({error}). {remedy}", "click", "typing")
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


async def _run_here(display: str) -> str:
    python = (
        sys.executable if sys.platform != "linux" or find_spec("_tkinter") else shutil.which("python3", path=os.defpath)
    )
    environment = os.environ | ({"DISPLAY": display if ":" in display else f":{display}"} if display else {})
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


async def _run_in_guest(guest: Guest, about: About) -> str:
    code = scratch.program(windows=about.system.lower().startswith("win"))
    return (await guest.run_code(code, scratch.LIFETIME_S + 5)).output


async def _try_in_spare_sandbox(parser: Parser | None) -> list[Finding]:
    """The user's own sandbox may have their work open, and its editor remembers what is typed."""
    from omnitool.desktop.sandbox.control import Sandbox
    from omnitool.desktop.sandbox.places import Places

    if not parser:
        return _skipped("In the sandbox this needs a working parser.", "click", "typing")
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
    if not (launcher := _find(await parser.parse(desktop.view.pixels), "Editor")):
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


def _find(screen: Screen, word: str) -> Box | None:
    for element in screen.elements:
        if word.lower() in element.content.lower():
            return next((each.box for each in element.words if word.lower() in each.text.lower()), element.box)
    return None


def _click_failed(error: OmnitoolError, remedy: str = _CLICK_REMEDY) -> list[Finding]:
    return [_failed("click", error, remedy), *_skipped("Without a click, keys could reach another window.", "typing")]


def _failed(name: str, error: OmnitoolError, remedy: str) -> Finding:
    cause = str(error)
    # A whole sentence comes from the desktop, with a remedy of its own.
    return Finding(name, False, cause if cause.endswith(".") else f"{cause[:1].upper()}{cause[1:]}. {remedy}")


def _skipped(why: str, *names: str) -> list[Finding]:
    return [Finding(name, None, why) for name in names]
