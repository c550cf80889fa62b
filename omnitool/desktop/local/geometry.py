"""Monitors, and the way between the picture's pixels and the system's coordinates. No system is called here."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from omnitool.screen import Box, Pixels, Point

CORNER_SIZE = 3


@dataclass(frozen=True)
class Layout:
    """The picture is the box around all monitors, with one pixel for each step that the pointer can take."""

    monitors: tuple[Box, ...]

    @property
    def box(self) -> Box:
        return Box.around(self.monitors)

    def to_system(self, pixel: Point) -> Point | None:
        """None where no monitor shows that part of the picture."""
        point = pixel[0] + self.box.left, pixel[1] + self.box.top
        return point if self._shows(point) else None

    def in_corner(self, point: Point) -> bool:
        """Only corners that catch a thrown pointer count, not those where it passes on to the next monitor."""
        for monitor in self.monitors:
            for x, dx in ((monitor.left, -1), (monitor.right - 1, 1)):
                for y, dy in ((monitor.top, -1), (monitor.bottom - 1, 1)):
                    near = abs(point[0] - x) < CORNER_SIZE and abs(point[1] - y) < CORNER_SIZE
                    if near and not self._shows((x + dx, y)) and not self._shows((x, y + dy)):
                        return True
        return False

    def compose(self, shots: Sequence[Pixels]) -> Pixels:
        """One RGB picture from a BGRA shot of each monitor. A Retina shot is brought down to the pointer's steps."""
        box = self.box
        picture = np.zeros((box.height, box.width, 3), np.uint8)
        for monitor, shot in zip(self.monitors, shots, strict=True):
            colours = cv2.cvtColor(shot, cv2.COLOR_BGRA2RGB)
            if shot.shape[:2] != (monitor.height, monitor.width):
                colours = cv2.resize(colours, (monitor.width, monitor.height), interpolation=cv2.INTER_AREA)
            monitor.moved(-box.left, -box.top).crop(picture)[:] = colours
        return picture

    def _shows(self, point: Point) -> bool:
        return any(monitor.holds(point) for monitor in self.monitors)
