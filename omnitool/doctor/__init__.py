"""Checks a set-up. Input goes only to a scratch window, or to a sandbox that is thrown away afterwards."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from time import monotonic

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from omnitool import wiring
from omnitool.desktop.base import Desktop
from omnitool.desktop.guest import About, Guest
from omnitool.doctor import trial
from omnitool.doctor.finding import Finding as Finding
from omnitool.doctor.finding import skipped
from omnitool.doctor.models import check_models as check_models
from omnitool.errors import OmnitoolError, one_line
from omnitool.parser import Parser
from omnitool.screen import Box
from omnitool.settings import Settings

_WORDS = {"Invoice": (60, 50), "Customer": (380, 250)}
_HELPER_START_S = 5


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
        found = trial.find_word(screen, word)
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
            rest = skipped("The desktop cannot be reached.", "helper", "click", "typing")
            return [Finding("desktop", False, str(error)), *rest]
        kind, _, which = settings.desktop.partition(":")
        screen = _check_picture(desktop, settings.desktop)
        helper, about = await _check_helper(desktop.guest, kind)
        if kind == "sandbox":
            await stack.aclose()
            tried = await trial.try_in_spare_sandbox(parser)
        elif kind == "local":
            tried = await trial.try_in_scratch_window(desktop, trial.run_here(which))
        elif desktop.guest and about and "code" in about.abilities and settings.allow_code:
            tried = await trial.try_in_scratch_window(desktop, trial.run_in_guest(desktop.guest, about))
        else:
            why = "Input would reach your programs. A scratch window needs the guest helper and --allow-code."
            tried = skipped(why, "click", "typing")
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
        await guest.comes_alive(_HELPER_START_S)
    try:
        about = await guest.about()
    except OmnitoolError as error:
        return Finding("helper", False, f"{error} Until then, runs work on pixels alone."), None
    offers = f"It runs on {about.system}, keyboard {about.keyboard or 'unknown'}, with: {', '.join(about.abilities)}."
    return Finding("helper", True, offers), about
