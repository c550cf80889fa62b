"""OmniParser's v3 icon detector: YOLOv9 as TorchScript."""

import warnings
import zipfile
from pathlib import Path, PurePosixPath

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from omniparserserver.omniparser.loading import DOWNLOAD, reading, require, require_device, require_file
from omnitool.errors import InputError
from omnitool.screen import Box, Pixels

Floats = NDArray[np.float32]

STRIDES = (8, 16, 32)
GREY = 114
# These three are as in OmniParser's server.
SIDE = 640
MAX_OVERLAP = 0.1
MAX_BOXES = 300


class IconDetector:
    def __init__(self, path: Path, device: str, threshold: float) -> None:
        require_file(path)
        with reading(path):
            _refuse_pickle(path)
        require_device(device)
        self._torch = require("torch")
        self._device, self._threshold = device, threshold
        with reading(path), warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self._model = self._torch.jit.load(str(path), map_location=device).eval()
            # Some other TorchScript model should fail now, not at the first screenshot.
            self._predict(np.full((SIDE, SIDE, 3), GREY, np.uint8))

    def detect(self, pixels: Pixels) -> list[Box]:
        """Boxes in the image's own pixels, the surest first."""
        screen = Box.of(pixels)
        canvas, picture = _letterbox(pixels)
        scores, edges = self._predict(canvas)
        scale = (screen.width / picture.width, screen.height / picture.height)
        edges = (edges - np.tile(picture[:2], 2)) * np.tile(scale, 2)
        edges = edges.clip(0, np.tile(screen[2:], 2)).round()
        # Empty boxes, such as those in the grey margin, go first so that they do not count towards the limit.
        usable = (scores > self._threshold) & (edges[:, 2:] > edges[:, :2]).all(axis=1)
        return _suppress(edges[usable][np.argsort(-scores[usable], kind="stable")])

    def _predict(self, canvas: Pixels) -> tuple[Floats, Floats]:
        """A score and four edges on the canvas for every cell."""
        torch = self._torch
        batch = torch.from_numpy(canvas).to(self._device).permute(2, 0, 1)[None].contiguous() / 255
        # The optimiser would profile and recompile during the first few screenshots.
        with torch.inference_mode(), torch.jit.optimized_execution(False):
            maps = self._model(batch)
        if len(maps) != 2 * len(STRIDES):
            raise ValueError("its output is not that of icon_detect_v3")
        scores, edges = [], []
        for stride, logits, distances in zip(STRIDES, maps[::2], maps[1::2], strict=True):
            cells = SIDE // stride
            if logits.shape[2:] != (cells, cells) or distances.shape != (1, 4, cells, cells):
                raise ValueError("its output is not that of icon_detect_v3")
            y, x = np.mgrid[:cells, :cells] + 0.5
            left, top, right, bottom = distances[0].float().cpu().numpy()
            edges.append(np.stack([x - left, y - top, x + right, y + bottom], axis=-1).reshape(-1, 4) * stride)
            scores.append(logits[0].float().amax(0).sigmoid().cpu().numpy().ravel())
        return np.concatenate(scores), np.concatenate(edges, dtype=np.float32)


def _refuse_pickle(path: Path) -> None:
    """Judged by the archive's list of names, because unpickling runs code."""
    with path.open("rb") as file:
        is_pickle = file.read(1) == b"\x80"
    if not is_pickle:
        with zipfile.ZipFile(path) as archive:
            names = {PurePosixPath(name).name for name in archive.namelist()}
        is_pickle = "data.pkl" in names and "constants.pkl" not in names
    if is_pickle:
        raise InputError(
            f"{path} is a pickle, like the older AGPL icon_detect/model.pt, and is not loaded. "
            f"Use icon_detect_v3/model.pt, from {DOWNLOAD}."
        )


def _letterbox(pixels: Pixels) -> tuple[Pixels, Box]:
    """The square that the model sees, and where the picture lies in it."""
    longest = max(pixels.shape[:2])
    height, width = (max(side * SIDE // longest, 1) for side in pixels.shape[:2])
    picture = Box.sized((SIDE - width) // 2, (SIDE - height) // 2, width, height)
    canvas = np.full((SIDE, SIDE, 3), GREY, np.uint8)
    picture.crop(canvas)[:] = Image.fromarray(pixels).resize((width, height), Image.Resampling.LANCZOS)
    return canvas, picture


def _suppress(edges: Floats) -> list[Box]:
    """Non-maximum suppression over boxes sorted by falling score."""
    kept: list[Box] = []
    while len(edges) and len(kept) < MAX_BOXES:
        best, edges = edges[0], edges[1:]
        kept.append(Box(*map(int, best)))
        shared = (np.minimum(edges[:, 2:], best[2:]) - np.maximum(edges[:, :2], best[:2])).clip(0).prod(axis=1)
        union = (edges[:, 2:] - edges[:, :2]).prod(axis=1) + kept[-1].area - shared
        edges = edges[shared <= MAX_OVERLAP * union]
    return kept
