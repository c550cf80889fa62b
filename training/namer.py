"""Trains the icon namer. It gives a name's likelihood, and a look by which users' own examples are matched."""

import random

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from omniparserserver.namer import SIDE, UNKNOWN, prepare
from training.assets import TEST_ICONS
from training.fit import WEIGHTS, Losses, Residual, block, export, fast_maths, fit
from training.icons import Icon, load_icons, names, on_screen

PAIRS = 64
_UNKNOWN_SHARE = 0.35


class Namer(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.shapes = nn.Sequential(
            block(3, 32, 5, 2), block(32, 64, 3, 2), Residual(64), block(64, 96, 3, 2), Residual(96)
        )
        self.summary = block(96 * (SIDE // 8) ** 2, 256, 1)
        self.classes, self.look = nn.Linear(256, classes), nn.Linear(256, 64)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        summary = self.summary(self.shapes(pixels.permute(0, 3, 1, 2)).flatten(1)[..., None, None]).flatten(1)
        scores = self.classes(summary).float()
        return scores if self.training else scores.softmax(1), F.normalize(self.look(summary).float())


def train(steps: int, seed: int) -> None:
    torch.manual_seed(seed)
    by_name: dict[str, list[Icon]] = {name: [] for name in names()}
    for icon in load_icons():
        if icon.family != TEST_ICONS:
            by_name[icon.name].append(icon)
    model, classes = Namer(len(by_name)), names()
    shares = [len(by_name[name]) ** 0.5 for name in classes[1:]]

    def losses(rng: random.Random) -> Losses:
        wanted = [
            UNKNOWN if rng.random() < _UNKNOWN_SHARE else rng.choices(classes[1:], shares)[0] for _ in range(PAIRS)
        ]
        icons = [rng.choice(by_name[name]) for name in wanted]
        with fast_maths():
            scores, looks = model(torch.from_numpy(np.stack([prepare(on_screen(icon, rng)) for icon in icons * 2])))
        # Two pictures of one icon are to look more alike than those of any two others.
        likeness = looks[:PAIRS] @ looks[PAIRS:].T / 0.1
        return {
            "name": F.cross_entropy(
                scores, torch.tensor([classes.index(name) for name in wanted * 2]), label_smoothing=0.02
            ),
            "look": F.cross_entropy(likeness, torch.arange(PAIRS)),
        }

    fit("namer", model, losses, steps, seed)
    export("namer", model, torch.zeros(1, SIDE, SIDE, 3), [], ["likelihood", "look"])
    (WEIGHTS / "namer.txt").write_text("".join(f"{name}\n" for name in classes))
