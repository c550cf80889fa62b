"""Trains the inspector, which gives a control's role and states from a close-up."""

import random
from collections import defaultdict

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from omniparserserver.inspector import HEIGHT, WIDTH, close_up
from omnitool.screen import ROLES, STATES, Box, Pixels
from training import damage
from training.fit import Losses, Residual, block, export, fast_maths, fit
from training.samples import Label, load_all

BATCH = 96
_SOURCES = {"pages": 0.8, "programs-train": 0.2}


class Inspector(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        stages = (block(3, 24, 3, 2), block(24, 48, 3, 2), Residual(48), block(48, 64, 3, 2), Residual(64))
        self.shapes = nn.Sequential(*stages, block(64, 96, 3, 2))
        self.summary = block(96 * (HEIGHT // 16) * (WIDTH // 16), 128, 1)
        self.verdict = nn.Linear(128, len(ROLES) + len(STATES))

    def forward(self, pixels: Tensor) -> Tensor:
        picture = pixels.permute(0, 3, 1, 2).float() / 64
        shapes = self.shapes(picture - picture.mean((2, 3), keepdim=True))
        return self.verdict(self.summary(shapes.flatten(1)[..., None, None]).flatten(1))


def _damaged(pixels: Pixels, label: Label, rng: random.Random) -> Pixels:
    box = Box(*map(round, label.box))
    area = Box(
        box.left - 2 * box.height, box.top - box.height // 2, box.right + 2 * box.height, box.bottom + box.height // 2
    )
    area = area.intersection(Box.of(pixels))
    scale = 1 if rng.random() < 0.5 else rng.uniform(0.6, 1)
    crop = damage.rescale(
        np.ascontiguousarray(area.crop(pixels)), round(area.width * scale), round(area.height * scale), rng
    )
    crop = damage.compress(damage.recolour(crop, rng, invert=0.08), rng, 0.3)
    edges = (edge + rng.gauss(0, 0.5 + 0.03 * box.height) for edge in box.moved(-area.left, -area.top))
    return close_up(crop, Box(*(round(edge * scale) for edge in edges)))


def _by_kind(source: str) -> list[list[tuple[Pixels, Label]]]:
    kinds = defaultdict(list)
    for sample in load_all(source):
        for label in sample.controls:
            box = Box(*map(round, label.box))
            if label.role and min(box.width, box.height) >= 9 and Box.of(sample.pixels).covers(box):
                kinds[label.role, *sorted(label.states)].append((sample.pixels, label))
    return list(kinds.values())


def train(steps: int, seed: int) -> None:
    torch.manual_seed(seed)
    model, kinds, shares = Inspector(), [], []
    for source, share in _SOURCES.items():
        kinds += (found := _by_kind(source))
        weights = np.array([len(kind) ** 0.7 for kind in found])  # rare kinds are shown more than their due
        shares += (share * weights / weights.sum()).tolist()

    def losses(rng: random.Random) -> Losses:
        batch = [rng.choice(kind) for kind in rng.choices(kinds, shares, k=BATCH)]
        with fast_maths():
            logits = model(torch.from_numpy(np.stack([_damaged(*control, rng) for control in batch]))).float()
        roles = torch.tensor([ROLES.index(label.role) for _, label in batch])
        states = torch.tensor([[state in label.states for state in STATES] for _, label in batch]).float()
        return {
            "role": F.cross_entropy(logits[:, : len(ROLES)], roles),
            "states": len(STATES) * F.binary_cross_entropy_with_logits(logits[:, len(ROLES) :], states),
        }

    fit("inspector", model, losses, steps, seed)
    export("inspector", model, torch.zeros(1, HEIGHT, WIDTH, 3, dtype=torch.uint8), [], ["logits"])
