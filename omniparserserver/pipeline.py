"""Pixels in, elements out."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from omniparserserver import BOX_THRESHOLD
from omniparserserver.assembly import assemble
from omniparserserver.cache import CropCache
from omniparserserver.detections import Detection, detect
from omniparserserver.fields import whole_fields
from omniparserserver.identity import with_keys
from omniparserserver.inspector import Inspector, close_up, reconsidered
from omniparserserver.maps import Mapper
from omniparserserver.marks import draw_marks
from omniparserserver.namer import UNKNOWN, Namer
from omniparserserver.reader import Reader, surround
from omniparserserver.rivals import rejoined, settle_rivals, trimmed, without_doubles
from omniparserserver.runtime import in_parallel
from omnitool.screen import Box, Element, Pixels, Screen

_CACHED_CROPS = 16_384


class Pipeline:
    """The in-process parser. It takes one screen at a time, from any thread.

    `find_controls` and `name_icons` take the place of the built-in models, for OmniParser's weights.
    """

    def __init__(
        self,
        box_threshold: float = BOX_THRESHOLD,
        icon_folder: Path | None = None,
        find_controls: Callable[[Pixels], list[Box]] | None = None,
        name_icons: Callable[[Sequence[Pixels]], list[str]] | None = None,
    ) -> None:
        self._box_threshold, self._find_controls = box_threshold, find_controls
        self._mapper = Mapper()
        self._read = CropCache(partial(in_parallel, Reader().read), _CACHED_CROPS)
        self._inspect = CropCache(partial(in_parallel, Inspector().logits), _CACHED_CROPS)
        self._name = CropCache(name_icons or partial(in_parallel, Namer(icon_folder).name), _CACHED_CROPS)
        self._busy = threading.Lock()

    def run(self, pixels: Pixels) -> Screen:
        with self._busy:
            elements = with_keys(self._named(pixels, self._elements(pixels)))
        return Screen(pixels, elements, draw_marks(pixels, elements))

    def _elements(self, pixels: Pixels) -> list[Element]:
        screen, maps = Box.of(pixels), self._mapper.maps(pixels)
        if self._find_controls:
            controls = list(map(Detection.of_unknown_kind, self._find_controls(pixels)))
        else:
            controls = without_doubles(whole_fields(detect(maps, "control", screen, self._box_threshold), pixels))
        lines = rejoined(without_doubles(trimmed(detect(maps, "text", screen, 0), controls)), controls)
        readings = self._read([surround(line.box).crop(pixels) for line in lines])
        read, controls = settle_rivals(lines, readings, controls)
        opinions = self._inspect([close_up(pixels, control.box) for control in controls])
        return assemble(read, list(map(reconsidered, controls, opinions)), screen)

    def _named(self, pixels: Pixels, elements: list[Element]) -> list[Element]:
        names = iter(self._name([e.content_box.grown(2).crop(pixels) for e in elements if e.role == "icon"]))
        return [replace(e, name=name) if e.role == "icon" and (name := next(names)) != UNKNOWN else e for e in elements]
