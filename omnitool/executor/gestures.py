"""The input that each action stands for."""

from contextlib import AbstractAsyncContextManager
from time import monotonic

from omnitool.actions import Click, Drag, Input, Key, Scroll, Type
from omnitool.desktop.base import Desktop
from omnitool.keys import parse_chord
from omnitool.screen import Box, Point

VALIDATION_S = 0.25
"""A dialog enables its default button a moment after the last key, and ignores Enter until then."""
_HOVER_S, _SLOW_HOVER_S = 0.04, 0.25
_HIGHLIGHT_REACH = 24
_DRAG_STEPS = 8
_FOCUS_S = 0.15
_ENTER_S = 0.3


async def approach(desktop: Desktop, point: Point, keys_follow: bool = False) -> None:
    """Move there and let the highlight show, so that it is not taken for the effect of a click.

    Keys go wherever that click left the focus, so before them a slow highlight is waited for too.
    """
    if desktop.pointer != point:
        before, deadline = desktop.view.frame(), monotonic() + (_SLOW_HOVER_S if keys_follow else _HOVER_S)
        await desktop.move(point)
        near = Box(*point, *point).grown(_HIGHLIGHT_REACH)
        while not desktop.view.changes_since(before, near) and (left := deadline - monotonic()) > 0:
            await desktop.view.next_update(left)


async def focus(desktop: Desktop) -> bool:
    """Click, and tell whether there is any sign that the click gave the focus to something."""
    before = desktop.view.frame()
    await desktop.click("left", 1)
    return bool(await desktop.view.settle(before, _FOCUS_S)) or desktop.over_text


async def perform(desktop: Desktop, action: Input, drop_at: Point | None) -> None:
    """Send the action's input. The pointer is at its target already."""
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
                await desktop.press(("ctrl", "a"))
                if not action.text:
                    await desktop.press(("backspace",))
            await _type(desktop, action.text + "\n" * action.enter)
        case Key():
            for _ in range(action.count):
                await desktop.press(parse_chord(action.keys))


async def _type(desktop: Desktop, text: str) -> None:
    body = text.removesuffix("\n")
    before = desktop.view.frame()
    await desktop.type(body)
    if body != text:
        if body:
            await desktop.view.settle(before, VALIDATION_S, VALIDATION_S)
        typed = desktop.view.frame()
        await desktop.press(("enter",))
        await desktop.view.settle(typed, _ENTER_S)  # or the typed text would pass for Enter's effect


async def _drag(desktop: Desktop, start: Point, end: Point) -> None:
    async with desktop.button_down("left"):
        # Programs start a drag, and find where it would drop, only from a series of moves.
        for step in range(1, _DRAG_STEPS + 1):
            x, y = (a + (b - a) * step // _DRAG_STEPS for a, b in zip(start, end, strict=True))
            await desktop.view.next_update(_HOVER_S)
            await desktop.move((x, y))
        await desktop.view.settle(desktop.view.frame(), _HOVER_S)


def _holding(desktop: Desktop, keys: str | None) -> AbstractAsyncContextManager[None]:
    return desktop.keys_down(parse_chord(keys) if keys else ())
