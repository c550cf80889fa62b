"""The detector network's output for a screen, worked out only for the tiles whose surroundings are new."""

from typing import NamedTuple

import cv2
import numpy as np
from cachetools import LRUCache
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from omniparserserver.cache import digest
from omniparserserver.runtime import CORES, WEIGHTS, load
from omnitool.screen import Box, Pixels

LOGIT_STEPS = 8
PIXEL_STEPS = 4
"""The maps are bytes: this many steps make a logit of 1, or a distance of 1 pixel."""
REACH = 112
"""No pixel further than this from an output has any say in it."""
TILE = 64
_NEIGHBOURS = -(-REACH // TILE)
_CACHED_TILES = 8192  # 45 MB, or 16 screens of 1080p
_LARGEST_RUN = (64, 36)  # in tiles: a 4K screen. Larger ones are done in parts, to bound the memory


class Maps(NamedTuple):
    fine: NDArray[np.int8]
    """For each cell of 4 pixels: 2x2 logits for a text's core and 2x2 for a control's, then the distances to the
    left, top, right and bottom edges of the text and of the control."""
    coarse: NDArray[np.int8]
    """For each cell of 8 pixels: a logit for each role and each state, then the margins that also take a click."""

    @classmethod
    def blank(cls, columns: int, rows: int) -> "Maps":
        return cls(
            *(
                np.empty((depth, rows * TILE // step, columns * TILE // step), np.int8)
                for depth, step in ((16, 4), (18, 8))
            )
        )

    def part(self, area: Box) -> "Maps":
        left, top, right, bottom = (edge // 8 for edge in area)
        return Maps(self.fine[:, 2 * top : 2 * bottom, 2 * left : 2 * right], self.coarse[:, top:bottom, left:right])

    def fill(self, source: "Maps") -> None:
        self.fine[:], self.coarse[:] = source


class Mapper:
    def __init__(self) -> None:
        self._model = load(WEIGHTS / "detector.onnx", CORES)
        self._tiles: LRUCache[bytes, Maps] = LRUCache(_CACHED_TILES)

    def maps(self, pixels: Pixels) -> Maps:
        padded: Pixels = np.asarray(
            cv2.copyMakeBorder(pixels, 0, -len(pixels) % TILE, 0, -pixels.shape[1] % TILE, cv2.BORDER_REPLICATE)
        )
        rows, columns = len(padded) // TILE, padded.shape[1] // TILE
        maps, missing, unknown = Maps.blank(columns, rows), np.zeros((rows, columns), np.uint8), {}
        for index, key in enumerate(_tile_keys(padded)):
            row, column = divmod(index, columns)
            part = maps.part(Box.sized(column * TILE, row * TILE, TILE, TILE))
            if known := self._tiles.get(key):
                part.fill(known)
            else:
                missing[row, column], unknown[key] = 1, part
        for area in _areas(missing):
            seen = area.grown(REACH).intersection(Box.of(padded))
            outputs = self._model.run(None, {"pixels": np.ascontiguousarray(seen.crop(padded))[None]})
            maps.part(area).fill(Maps(*(output[0] for output in outputs)).part(area.moved(-seen.left, -seen.top)))
        self._tiles.update({key: Maps(part.fine.copy(), part.coarse.copy()) for key, part in unknown.items()})
        return maps


def _tile_keys(pixels: Pixels) -> list[bytes]:
    """For each tile, row by row, a digest of everything within its reach, the screen's edges included."""
    tiles = pixels.reshape(len(pixels) // TILE, TILE, -1, TILE * 3).swapaxes(1, 2)
    own = np.array([[digest(tile) for tile in row] for row in tiles], "V16")
    around = sliding_window_view(np.pad(own, _NEIGHBOURS, constant_values=np.void(16)), (2 * _NEIGHBOURS + 1,) * 2)
    return [digest(keys.view(np.uint8)) for keys in np.ascontiguousarray(around).reshape(own.size, -1)]


def _areas(missing: NDArray[np.uint8]) -> list[Box]:
    """Rectangles, in pixels, that cover the missing tiles at little cost."""
    groups = [Box.sized(*stats[:4]) for stats in cv2.connectedComponentsWithStats(missing)[2][1:]]

    def cost(box: Box) -> int:
        return box.grown(_NEIGHBOURS).intersection(Box.of(missing)).area

    if groups and sum(map(cost, groups)) >= cost(Box.around(groups)):
        groups = [Box.around(groups)]
    across, down = _LARGEST_RUN
    parts = [
        Box.sized(left, top, across, down).intersection(group)
        for group in groups
        for top in range(group.top, group.bottom, down)
        for left in range(group.left, group.right, across)
    ]
    return [Box(*(edge * TILE for edge in part)) for part in parts]
