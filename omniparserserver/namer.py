"""Names icons: from the user's own examples first, then from the built-in vocabulary, or else "icon"."""

import re
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from omniparserserver.runtime import WEIGHTS, load
from omnitool.errors import InputError
from omnitool.images import decode_image
from omnitool.screen import Box, Pixels

SIDE = 24
UNKNOWN = "icon"
MAX_EXAMPLES = 5000
_SURE = 0.7
_SAME_ICON = 0.9  # the cosine between two pictures of one icon
_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".webp", ".tif", ".tiff")


def prepare(crop: Pixels) -> NDArray[np.float32]:
    """The model's input: how far each channel is from the background, centred on what is drawn."""
    border = np.sort(np.concatenate([crop[0], crop[-1], crop[:, 0], crop[:, -1]]), axis=0)
    ink = cv2.absdiff(crop, (*border[len(border) // 2].tolist(), 0))  # type: ignore[call-overload]
    strength = cv2.cvtColor(ink, cv2.COLOR_RGB2GRAY)
    drawn = Box.sized(*cv2.boundingRect((strength > 0.25 * strength.max()).view(np.uint8)))
    ink = drawn.crop(ink) if drawn.area else ink
    scale = (SIDE - 2) / max(ink.shape[:2])
    width, height = (max(round(size * scale), 1) for size in Box.of(ink)[2:])
    square = np.zeros((SIDE, SIDE, 3), np.float32)
    place = Box.sized((SIDE - width) // 2, (SIDE - height) // 2, width, height)
    place.crop(square)[:] = cv2.resize(
        ink, (width, height), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    )
    return square / max(float(square.max()), 20)


class Namer:
    def __init__(self, examples: Path | None = None) -> None:
        self._model = load(WEIGHTS / "namer.onnx")
        self._names = (WEIGHTS / "namer.txt").read_text("utf-8").splitlines()
        taught = _read_examples(examples) if examples else []
        self._taught_names = [name for name, _ in taught]
        self._taught_looks = np.array([self._run(crop)[1] for _, crop in taught])

    def name(self, crop: Pixels) -> str:
        likelihood, look = self._run(crop)
        if self._taught_names and (likeness := self._taught_looks @ look).max() >= _SAME_ICON:
            return self._taught_names[int(likeness.argmax())]
        return self._names[int(likelihood.argmax())] if likelihood.max() >= _SURE else UNKNOWN

    def _run(self, crop: Pixels) -> list[NDArray[Any]]:
        return [output[0] for output in self._model.run(None, {"pixels": prepare(crop)[None]})]


def _read_examples(folder: Path) -> list[tuple[str, Pixels]]:
    """`Post invoice.png` and `Post invoice/any.png` both teach "Post invoice", as does `Post invoice (2).png`."""
    if not folder.is_dir():
        raise InputError(f"The icon folder {folder} does not exist.")
    files = [path for path in sorted(folder.rglob("*")) if path.suffix.lower() in _SUFFIXES and path.is_file()]
    files = [path for path in files if not any(part.startswith(".") for part in path.relative_to(folder).parts)]
    if not 0 < len(files) <= MAX_EXAMPLES:
        raise InputError(f"The icon folder {folder} has {len(files)} images; it needs from 1 to {MAX_EXAMPLES:,}.")
    examples = []
    for path in files:
        name = re.sub(r"\s*\(\d+\)$", "", path.stem) if path.parent == folder else path.parent.name
        try:
            examples.append((" ".join(name.replace("_", " ").split()) or UNKNOWN, decode_image(path.read_bytes())))
        except (InputError, OSError) as error:
            raise InputError(f"{path}: {error}") from None
    return examples
