"""A second opinion on each control's role and states, from a close-up that is the same size at every scale."""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from omniparserserver.detections import Detection
from omniparserserver.runtime import WEIGHTS, load
from omnitool.screen import Box, Pixels

HEIGHT, WIDTH = 32, 80
_END = 32
_DETECTORS_SAY = 0.35


def close_up(pixels: Pixels, box: Box) -> Pixels:
    """The control and what is beside it. A wide one is shown by its ends and its middle."""
    across = max(round(0.25 * box.height), 3)
    scale = HEIGHT / (box.height + 2 * across)
    along = max(across, round((WIDTH / scale - box.width) / 2))
    wanted = Box(box.left - along, box.top - across, box.right + along, box.bottom + across)
    shown = wanted.intersection(Box.of(pixels))
    beyond = (
        shown.top - wanted.top,
        wanted.bottom - shown.bottom,
        shown.left - wanted.left,
        wanted.right - shown.right,
    )
    crop = cv2.copyMakeBorder(shown.crop(pixels), *beyond, cv2.BORDER_REPLICATE)
    width = max(round(wanted.width * scale), WIDTH)
    strip: Pixels = np.asarray(
        cv2.resize(crop, (width, HEIGHT), interpolation=cv2.INTER_AREA if scale < 0.7 else cv2.INTER_LINEAR)
    )
    middle = (width - WIDTH) // 2 + _END
    return np.hstack([strip[:, :_END], strip[:, middle : middle + WIDTH - 2 * _END], strip[:, -_END:]])


class Inspector:
    def __init__(self) -> None:
        self._model = load(WEIGHTS / "inspector.onnx")

    def logits(self, picture: Pixels) -> NDArray[Any]:
        """One for each role, then one for each state."""
        return np.asarray(self._model.run(None, {"pixels": picture[None]})[0][0])


def reconsidered(control: Detection, logits: NDArray[Any]) -> Detection:
    return replace(control, logits=_DETECTORS_SAY * control.logits + (1 - _DETECTORS_SAY) * logits)
