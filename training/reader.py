"""Trains the reader: convolutions only, with a CTC loss, on lines cut from the samples."""

import random
import unicodedata
from typing import Any

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn

from omniparserserver.reader import CLASSES, HEIGHT, OTHER, prepare, surround
from omnitool.screen import Box, Pixels
from training import damage
from training.fit import Losses, Residual, block, export, fast_maths, fit
from training.samples import Label, load_all

ROWS, ROW_WIDTH = 28, 384
_GAP = 8  # columns of background before and after a line
_INDEX = {char: index for index, char in enumerate(CLASSES)}
_PLAIN = str.maketrans(
    {"…": "...", **dict.fromkeys("‘’", "'"), **dict.fromkeys("“”„", '"'), **dict.fromkeys("−–—", "-")}
)
Line = tuple[Pixels, Label]


class Reader(nn.Module):
    """Gives a class for every second column."""

    def __init__(self) -> None:
        super().__init__()
        self.shapes = nn.Sequential(block(1, 32, 5, 2), block(32, 64, 3, 2), Residual(64), block(64, 64, 3, (2, 1)))
        self.context = nn.Sequential(
            block(64 * HEIGHT // 8, 160, 1), *(Residual(160, (1, size)) for size in (3, 3, 5, 3))
        )
        self.classes = nn.Conv2d(160, 2 * len(CLASSES), 1)

    def forward(self, rows: Tensor) -> Tensor:
        columns = self.context(
            self.shapes(rows).flatten(1, 2).unsqueeze(2).contiguous(memory_format=torch.channels_last)
        )
        return self.classes(columns).permute(0, 2, 3, 1).reshape(rows.shape[0], -1, len(CLASSES))


class Exported(nn.Module):
    def __init__(self, reader: Reader) -> None:
        super().__init__()
        self.reader = reader

    def forward(self, line: Tensor) -> tuple[Tensor, Tensor]:
        likelihood, best = self.reader(F.pad(line, (_GAP, _GAP)))[0, _GAP // 2 : -_GAP // 2].softmax(1).max(1)
        return best, likelihood


def plain(text: str) -> str:
    """Text as the reader writes it: dashes, quotes and ellipses as they are typed."""
    return " ".join(unicodedata.normalize("NFC", text).translate(_PLAIN).split())


def _damaged(pixels: Pixels, label: Label, rng: random.Random) -> NDArray[Any]:
    left, top, right, bottom = label.box
    height = bottom - top
    scale = 1.0 if rng.random() < 0.5 else rng.uniform(min(9 / height, 0.9), 1.0 if height > 18 else 1.15)
    area = Box(*map(round, label.box)).grown(round(height / 2) + rng.randrange(8)).intersection(Box.of(pixels))
    grey = np.asarray(cv2.cvtColor(np.ascontiguousarray(area.crop(pixels)), cv2.COLOR_RGB2GRAY))
    grey = damage.compress(damage.rescale(grey, round(area.width * scale), round(area.height * scale), rng), rng, 0.35)
    factors = (grey.shape[1] / area.width, len(grey) / area.height) * 2
    edges = zip((left, top, right, bottom), area[:2] * 2, factors, strict=True)
    found = Box(*(round((edge - origin + rng.gauss(0, 0.045 * height)) * factor) for edge, origin, factor in edges))
    line = prepare(surround(found).crop(grey))
    return cv2.resize(line, None, fx=rng.uniform(0.88, 1.15), fy=1) if rng.random() < 0.4 else line


def _row(sources: list[list[Line]], rng: random.Random) -> tuple[NDArray[np.float32], list[int]]:
    """Several lines side by side, so that no time goes in padding. The gap between two reads as a space."""
    row, texts, left = np.zeros((HEIGHT, ROW_WIDTH), np.float32), [], _GAP
    for _ in range(9):
        pixels, label = rng.choice(rng.choices(sources, (0.68, 0.29, 0.03))[0])
        if (label.box[2] - label.box[0]) / (label.box[3] - label.box[1]) * HEIGHT < ROW_WIDTH - left:
            line = _damaged(pixels, label, rng)
            if left + line.shape[1] <= ROW_WIDTH:
                row[:, left : left + line.shape[1]] = line
                left += line.shape[1] + rng.randint(_GAP, 2 * _GAP)
                texts.append(plain(label.text or ""))
    return row, [_INDEX.get(char, _INDEX[OTHER]) for char in " ".join(texts)]


def train(steps: int, seed: int) -> None:
    torch.manual_seed(seed)
    model = Reader()
    sources = [
        [
            (sample.pixels, label)
            for sample in load_all(kind)
            for label in sample.texts
            if label.text and label.box[3] - label.box[1] > 7
        ]
        for kind in ("sheets", "pages", "programs-train")
    ]

    def losses(rng: random.Random) -> Losses:
        rows, texts = zip(*(_row(sources, rng) for _ in range(ROWS)), strict=True)
        with fast_maths():
            scores = model(torch.from_numpy(np.stack(rows))[:, None]).float().log_softmax(2).transpose(0, 1)
        wanted = torch.tensor([index for text in texts for index in text])
        loss = F.ctc_loss(
            scores, wanted, [len(scores)] * ROWS, list(map(len, texts)), reduction="sum", zero_infinity=True
        )
        return {"ctc": loss / len(wanted)}

    fit("reader", model, losses, steps, seed)
    export("reader", Exported(model), torch.zeros(1, 1, HEIGHT, 64), [3], ["best", "likelihood"])
