"""What the batch's author knows of the screen, and the wait for each stroke's answer."""

from time import monotonic

from omnitool.actions import Action, Click, Input, Type
from omnitool.desktop.base import Desktop
from omnitool.desktop.changes import changed_regions, is_framed, is_tinted, is_window_sized
from omnitool.desktop.view import PATIENCE_S, Frame, slowness
from omnitool.errors import Surprise, Unsure
from omnitool.executor import gestures, patience
from omnitool.executor.targets import Spot
from omnitool.screen import CHOICE_ROLES, VALUE_ROLES, Box, Point

_DRIFT = 4
_BLINK_S = 1.3


class Watch:
    def __init__(self, desktop: Desktop) -> None:
        self.known = desktop.view.frame()
        """The screen as the batch's author saw it, or as the batch has left it."""
        self.window: Box | None = None
        """The latest window-sized area that changed."""
        self._desktop, self._view = desktop, desktop.view
        self._questions = patience.OpenQuestions()
        self._window_due: float | None = None
        """Until when a window is the last stroke's doing. None before the batch's first stroke."""
        self._unlit, self._came_from = self.known, desktop.pointer

    def start_from(self, frame: Frame) -> None:
        self.known, self._window_due = frame, None

    def news(self) -> list[Box]:
        return self._view.changes_since(self.known)

    def note(self, changed: list[Box]) -> bool:
        """Take the screen as known, and tell whether the changes hold a window."""
        if windows := [box for box in changed if is_window_sized(box)]:
            self.window = max(windows, key=lambda box: box.area)
            self._questions.clear()
        self.known = self._view.frame()
        return bool(windows)

    def new_window(self) -> Box | None:
        return next(filter(is_window_sized, self.news()), None)

    def has_frame(self, before: Frame, changed: list[Box]) -> bool:
        """Whether a window has come or gone, and not merely what one holds."""
        return any(is_framed(before.pixels, self._view.pixels, box) for box in changed if is_window_sized(box))

    async def approach(self, point: Point, keys_follow: bool) -> None:
        self._unlit, self._came_from = self._view.frame(), self._desktop.pointer
        await gestures.approach(self._desktop, point, keys_follow)

    async def late_answer(self) -> list[Box]:
        """Large changes that a faster desktop would have shown in time to count as the last stroke's effect."""
        if self._window_due is None or not self.new_window():
            return []
        in_time = self._view.last_motion <= self._window_due
        await self._view.still(patience.glance())
        return self.news() if in_time or not self.has_frame(self.known, self.news()) else []

    async def answer(
        self, stroke: Input, spot: Spot | None, following: Action | None, before: Frame, hurried: bool
    ) -> list[Box]:
        """Where the screen differs from `before`, once a stroke that was just sent has had its time."""
        sent, outages, over_text = monotonic(), self._view.outages, self._desktop.over_text
        watch = patience.glance() if hurried else patience.patience(stroke, following, over_text)
        watch, quiet = min(watch * slowness(), PATIENCE_S), patience.quiet(stroke, following)
        changed = await self._view.settle(before, watch, quiet)
        if isinstance(stroke, Click) and spot and not over_text:
            if patience.promises_dialog(spot.element) and self.window:  # its menu closes first
                await self._view.settle(before, watch, quiet, ignoring=[self.window.grown(_DRIFT)])
                changed = self._view.changes_since(before)
            elif highlight := await self._highlight(spot, changed):
                changed = await self._view.settle(before, sent + watch - monotonic(), quiet, ignoring=highlight)
        if not changed and (watch == PATIENCE_S or self._view.outages != outages):
            await self._desktop.sync()  # a frozen server also shows no change
        if not changed and self._view.outages != outages:
            await gestures.reclaim_pointer(self._desktop, self._desktop.pointer)
            if not (changed := await self._view.settle(before, 0, patience.glance())):
                raise Unsure("the connection to the desktop broke, so the action may or may not have arrived")
        if not changed and isinstance(stroke, Type) and len(stroke.text.strip()) == 1:
            changed = await self._thin_letter(before)
        in_field = isinstance(stroke, Click) and over_text and stroke.button == "left"
        self._window_due = sent + PATIENCE_S * (patience.may_open_window(stroke) and not in_field)
        if not (changed and spot and spot.element and spot.element.role in CHOICE_ROLES):  # a tick is the whole answer
            self._questions.note(stroke, spot.point if spot else None, sent, changed)
        return changed

    async def linger(self, before: Frame, changed: list[Box]) -> list[Box]:
        """A button that sinks or greys is no answer yet. All the changes, once a window has had time to follow."""
        deadline = monotonic() + patience.LINGER_S * slowness()
        while not self.has_frame(before, changed) and (left := deadline - monotonic()) > 0:
            if await self._view.settle(self._view.frame(), left, patience.glance()):
                changed = self._view.changes_since(before) or changed
        return changed

    async def await_slow_answer(self, stroke: Input, point: Point | None) -> bool:
        """Before an earlier batch's click is repeated, give that click the rest of its time. True if it had any."""
        if not (due := self._questions.due(stroke, point)):
            return False
        while not self.new_window() and (left := due - monotonic()) > 0:
            await self._view.next_update(left)
        if self.new_window():
            self._questions.clear()
            raise Surprise("the same action was sent a moment ago and has now taken effect, so it was not repeated")
        return True

    async def _thin_letter(self, before: Frame) -> list[Box]:
        """An "l" is as thin as a caret, but does not blink."""
        deadline, ticking = monotonic() + _BLINK_S, self._view.ticking()
        while True:
            regions = changed_regions(before.pixels, self._view.pixels, carets=True)
            thin = [box for box in regions if not any(map(box.overlaps, ticking))]
            if not thin or monotonic() > deadline:
                return thin
            await self._view.next_update(deadline - monotonic())

    async def _highlight(self, spot: Spot, changed: list[Box]) -> list[Box]:
        """Where the changes lie, if they are only the pointer's own highlight, come too late to be told from the click.

        That is so if they leave with the pointer.
        """
        element = spot.element
        if not (changed and element) or element.role in (*CHOICE_ROLES, *VALUE_ROLES) or self._came_from == spot.point:
            return []
        control = element.box.grown(_DRIFT)
        here = [box for box in changed if box.overlaps(control)]
        left_behind = [box for box in changed if box not in here and self._was_lit(box)]
        if len(here) + len(left_behind) < len(changed) or any(box.height > 2 * control.height for box in here):
            return []
        area = Box.around([*here, element.box])
        if here and not await gestures.leaves_with_pointer(self._desktop, area, self._unlit):
            return []
        return [box.grown(_DRIFT) for box in (*left_behind, area)]

    def _was_lit(self, box: Box) -> bool:
        """Whether this is the control that the pointer has left, which was drawn anew from edge to edge."""
        if not self._came_from or not box.holds(self._came_from) or is_window_sized(box):
            return False
        return is_tinted(self._unlit.pixels, self._view.pixels, box)
