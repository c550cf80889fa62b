"""The input that each action stands for."""

import asyncio
from contextlib import AbstractAsyncContextManager, suppress
from time import monotonic

from omnitool.actions import Click, Drag, Hold, Input, Key, Scroll, Type
from omnitool.desktop.base import Desktop
from omnitool.desktop.view import Frame, slowness
from omnitool.errors import OmnitoolError, Stopped, Surprise
from omnitool.keys import parse_chord
from omnitool.screen import Box, Element, Pixels, Point
from omnitool.settings import tuned

_HOVER_S, _SLOW_HOVER_S = 0.04, 0.25
_HIGHLIGHT_REACH = 24
_STEP_OFF = 3
_DRAG_STEPS = 8
_CARET, _FRAME, _TEXT_HEIGHT = 6, 4, 16  # pixels
_INK = 64  # shades from the background


async def approach(desktop: Desktop, point: Point, keys_follow: bool = False) -> None:
    """Move there and let the highlight show, so that it is not taken for the effect of a click.

    Keys go wherever that click left the focus, so before them a slow highlight is waited for too.
    """
    if desktop.pointer != point:
        before = desktop.view.frame()
        deadline = monotonic() + (_SLOW_HOVER_S if keys_follow else _HOVER_S) * slowness()
        await desktop.move(point)
        near = Box(*point, *point).grown(_HIGHLIGHT_REACH)
        while not desktop.view.changes_since(before, near) and (left := deadline - monotonic()) > 0:
            await desktop.view.next_update(left)


async def reclaim_pointer(desktop: Desktop, point: Point | None) -> None:
    """On a new connection, Xvnc paints the pointer over what lies under it until it is moved."""
    if point and Box.of(desktop.view.pixels).holds(point):
        before = desktop.view.frame()
        with suppress(Surprise):  # QEMU may have no tablet yet
            await desktop.move((abs(point[0] - 1), point[1]))
            await desktop.view.settle(before, _focus_wait() * slowness())  # or the two moves are merged into none
            await desktop.move(point)


async def leaves_with_pointer(desktop: Desktop, area: Box, unlit: Frame) -> bool:
    """Step off a control and back, and tell whether it looked meanwhile as it did before the pointer came."""
    point = desktop.pointer or area.centre
    view, deadline = desktop.view, monotonic() + _SLOW_HOVER_S * slowness()
    # Not sideways, which would open the next menu of a menu bar.
    await desktop.move((point[0], area.top - _STEP_OFF if area.top >= _STEP_OFF else area.bottom + _STEP_OFF))
    while (differs := view.changes_since(unlit, area)) and (left := deadline - monotonic()) > 0:
        await view.next_update(left)
    await approach(desktop, point)
    return not differs


async def focus(desktop: Desktop) -> bool:
    """Click, and tell whether there is any sign that the click gave the focus to something."""
    before = desktop.view.frame()
    await desktop.click("left", 1)
    return bool(await desktop.view.settle(before, _focus_wait() * slowness())) or desktop.over_text


async def perform(desktop: Desktop, action: Input, drop_at: Point | None, into: Element | None = None) -> None:
    """Send a stroke's input. The pointer is at its target already, and typed text goes `into` that element."""
    match action:
        case Click():
            async with _holding(desktop, action.hold):
                await desktop.click(action.button, action.count)
        case Scroll():
            async with _holding(desktop, action.hold):
                await desktop.wheel(action.direction, action.amount)
        case Drag():
            assert desktop.pointer and drop_at
            async with _holding(desktop, action.hold):
                await _drag(desktop, desktop.pointer, drop_at)
        case Type():
            if action.overwrite:
                await _select_all(desktop, into)
                if not (action.text and action.text.isascii()):  # a paste does not replace the selection in Tk
                    await desktop.press(("backspace",))
            await desktop.type(action.text)
        case Key():
            for _ in range(action.count):
                await desktop.press(parse_chord(action.keys))
        case Hold():
            async with _holding(desktop, action.keys):
                for keys in action.press:
                    await desktop.press(parse_chord(keys))
                    await desktop.view.next_update(_HOVER_S)
                await asyncio.sleep(action.seconds)


async def _select_all(desktop: Desktop, field: Element | None) -> None:
    """Tk and old Windows programs have no Ctrl+A, so a line that it leaves unlit is selected from its end."""
    view, before = desktop.view, desktop.view.frame()
    line = field.box if field and _is_filled_line(field, view.pixels) else None
    await desktop.press(("ctrl", "a"))
    deadline = monotonic() + _focus_wait() * slowness()
    while line and not any(box.width > _CARET for box in view.changes_since(before, line)):
        if (left := deadline - monotonic()) <= 0:
            await desktop.press(("end",))
            return await desktop.press(("shift", "home"))
        await view.next_update(left)
    return None


def _is_filled_line(field: Element, pixels: Pixels) -> bool:
    """By its ink, since a password's dots are not read."""
    inside = field.box.grown(-_FRAME).crop(pixels).astype(int)
    if field.role != "field" or not inside.size:
        return False
    height = max((word.box.height for word in field.words), default=_TEXT_HEIGHT)
    inked = (abs(inside - inside[0]) > _INK).any(axis=(0, 2))
    return field.box.height - 2 * _FRAME < 2 * height and bool(field.text or inked.sum() > _CARET)


async def _drag(desktop: Desktop, start: Point, end: Point) -> None:
    async with desktop.button_down("left"):
        try:
            # Programs start a drag, and find where it would drop, only from a series of moves.
            for step in range(1, _DRAG_STEPS + 1):
                x, y = (a + (b - a) * step // _DRAG_STEPS for a, b in zip(start, end, strict=True))
                await desktop.view.next_update(_HOVER_S)
                await desktop.move((x, y))
            await desktop.view.settle(desktop.view.frame(), _HOVER_S)
        except asyncio.CancelledError as stop:
            if not isinstance(stop, Stopped):  # then the user has the pointer
                with suppress(OmnitoolError, TimeoutError):  # or the load would drop on whatever lies on the way
                    await asyncio.wait_for(desktop.move(start), _focus_wait())
            raise


def _holding(desktop: Desktop, keys: str | None) -> AbstractAsyncContextManager[None]:
    return desktop.keys_down(parse_chord(keys) if keys else ())


def _focus_wait() -> float:
    return tuned.value("focus_s")
