"""Trains the detector: a small U-shaped network that marks the cores of text lines and controls."""

import random
from dataclasses import fields

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from omniparserserver.maps import LOGIT_STEPS, PIXEL_STEPS
from omnitool.screen import ROLES, STATES
from training.detector_targets import Targets, random_crop
from training.fit import Losses, Residual, block, export, fast_maths, fit
from training.samples import load_all

BATCH = 12
_SOURCES = {"pages": 0.76, "programs-train": 0.19, "sheets": 0.05}
_PIXELS_PER_UNIT = 4


class Detector(nn.Module):
    """Each output depends on the pixels within `maps.REACH` of it alone, which is what lets tiles be cached."""

    def __init__(self) -> None:
        super().__init__()
        self.down4 = nn.Sequential(block(3, 16, stride=2), block(16, 32, stride=2), Residual(32))
        self.down8 = nn.Sequential(block(32, 64, stride=2), Residual(64), Residual(64))
        self.down16 = nn.Sequential(block(64, 96, stride=2), Residual(96), Residual(96), Residual(96), block(96, 64, 1))
        self.up8, self.narrow, self.up4 = Residual(64), block(64, 32, 1), Residual(32)
        self.fine = nn.Conv2d(32, 16, 1)
        self.coarse = nn.Sequential(block(64, 96, 1), nn.Conv2d(96, len(ROLES) + len(STATES) + 2, 1))
        with torch.no_grad():
            stem = self.down4[0][0].weight
            stem[4:] -= stem[4:].mean(
                (2, 3), keepdim=True
            )  # faint borders are found sooner by filters blind to flat colour
            self.fine.bias[:8], self.fine.bias[8:] = -3, 1.5

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        at4 = self.down4(pixels.permute(0, 3, 1, 2).float() * (1 / 128) - 1)
        at8 = self.down8(at4)
        at8 = self.up8(at8 + F.interpolate(self.down16(at8), scale_factor=2))
        return self.fine(self.up4(at4 + F.interpolate(self.narrow(at8), scale_factor=2))), self.coarse(at8)


class Exported(nn.Module):
    """Gives the maps as bytes, in the steps that `omniparserserver.maps` describes."""

    def __init__(self, detector: Detector) -> None:
        super().__init__()
        self.detector = detector
        distance = PIXEL_STEPS * _PIXELS_PER_UNIT
        steps = ([LOGIT_STEPS] * 8 + [distance] * 8, [LOGIT_STEPS] * (len(ROLES) + len(STATES)) + [distance] * 2)
        with torch.no_grad():
            for head, factors in zip((detector.fine, detector.coarse[1]), map(torch.tensor, steps), strict=True):
                head.weight *= factors[:, None, None, None]
                head.bias *= factors

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        return tuple(maps.clamp(-127, 127).to(torch.int8) for maps in self.detector(pixels))


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1e-3)


def _losses(model: Detector, crops: list[Targets]) -> Losses:
    true = {
        field.name: torch.from_numpy(np.stack([getattr(crop, field.name) for crop in crops]))
        for field in fields(Targets)
    }
    with fast_maths():
        fine, coarse = (maps.float().contiguous() for maps in model(true["pixels"]))
    core, edges = F.pixel_shuffle(fine[:, :8], 2), fine[:, 8:].unflatten(1, (2, 4)) * _PIXELS_PER_UNIT
    roles, states, margins = coarse.split([len(ROLES), len(STATES), 2], dim=1)
    margin_error = (margins * _PIXELS_PER_UNIT - true["margins"].nan_to_num()).abs()
    state_error = F.binary_cross_entropy_with_logits(states, true["states"], reduction="none").sum(1)
    return {
        "core": 25 * F.binary_cross_entropy_with_logits(core, true["core"], true["core_weight"]),
        "edges": 0.6 * _mean(F.smooth_l1_loss(edges, true["edges"], reduction="none", beta=0.5), true["edge_weight"]),
        "role": 1.0
        * _mean(F.cross_entropy(roles, true["role"], ignore_index=-1, reduction="none"), true["role_weight"]),
        "states": 1.0 * _mean(state_error, true["role_weight"]),
        "margins": 0.08 * _mean(margin_error, true["margins"].isfinite() * true["role_weight"][:, None]),
    }


def train(steps: int, seed: int) -> None:
    torch.manual_seed(seed)
    model, sources = Detector(), [load_all(kind) for kind in _SOURCES]

    def losses(rng: random.Random) -> Losses:
        samples = (rng.choice(source) for source in rng.choices(sources, list(_SOURCES.values()), k=BATCH))
        return _losses(model, [random_crop(sample, rng) for sample in samples])

    fit("detector", model, losses, steps, seed)
    export("detector", Exported(model), torch.zeros(1, 64, 64, 3, dtype=torch.uint8), [1, 2], ["fine", "coarse"])
