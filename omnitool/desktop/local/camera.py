"""Pictures of all monitors, through mss."""

import sys
from functools import cache
from importlib import import_module
from typing import Any

import mss
import numpy as np

from omnitool.desktop.local.geometry import Layout
from omnitool.errors import DesktopError
from omnitool.screen import Box, Pixels


class Camera:
    def __init__(self, display: str | None) -> None:
        if sys.platform == "linux":
            _accept_repeated_depths()
        self._display = display
        self._grabber: mss.MSS | None = None
        self._layout: Layout | None = None
        self._shots: list[bytearray] = []

    def layout(self) -> Layout:
        """As it is now. An mss object keeps the first list of monitors that it saw, so this takes a new one."""
        try:
            with self._connect() as grabber:
                whole, *parts = (Box.sized(m["left"], m["top"], m["width"], m["height"]) for m in grabber.monitors)
        except mss.ScreenShotError as error:
            raise _unreadable(error) from None
        monitors = sorted({part.intersection(whole) for part in parts if part.overlaps(whole)})
        return Layout(tuple(monitors or [whole]))

    def picture(self, layout: Layout) -> Pixels | None:
        """None if it is the same as the last."""
        try:
            if not self._grabber or layout != self._layout:
                self.close()  # its buffer has the old size
                self._grabber, self._layout = self._connect(), layout
            shots = [self._grabber.grab(monitor) for monitor in layout.monitors]
        except mss.ScreenShotError as error:
            self.close()
            raise _unreadable(error) from None
        last, self._shots = self._shots, [shot.raw for shot in shots]
        if last == self._shots:
            return None
        return layout.compose([np.frombuffer(shot.raw, np.uint8).reshape(shot.height, shot.width, 4) for shot in shots])

    def close(self) -> None:
        grabber, self._grabber, self._shots = self._grabber, None, []
        if grabber:
            grabber.close()

    def _connect(self) -> mss.MSS:
        return mss.MSS(display=self._display) if self._display else mss.MSS()


@cache
def _accept_repeated_depths() -> None:
    """Xvnc lists depth 24 twice, and mss looks for the screen's visual in the first entry alone."""
    xcb: Any = import_module("mss.linux.xcb")
    depths = xcb.screen_allowed_depths

    def own_first(r: Any) -> list[Any]:
        return sorted(depths(r), key=lambda depth: all(v.visual_id != r.root_visual for v in xcb.depth_visuals(depth)))

    xcb.screen_allowed_depths = own_first


def _unreadable(error: Exception) -> DesktopError:
    return DesktopError(f"The screen cannot be read ({error}). It has to be on, unlocked and in 24-bit colour.")
