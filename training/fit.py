"""The training loop that the models share, with checkpoints, and their export to ONNX."""

import random
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import cv2
import torch
from torch import Tensor, nn

from training.assets import DATA

WEIGHTS = Path(__file__).parent.parent / "weights"
Losses = dict[str, Tensor]
_REPORT_EVERY = 250


def block(
    inputs: int, outputs: int, kernel: int | tuple[int, int] = 3, stride: int | tuple[int, int] = 1
) -> nn.Sequential:
    size = (kernel, kernel) if isinstance(kernel, int) else kernel
    convolution = nn.Conv2d(inputs, outputs, size, stride, (size[0] // 2, size[1] // 2), bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Residual(nn.Module):
    def __init__(self, channels: int, kernel: int | tuple[int, int] = 3) -> None:
        super().__init__()
        self.body = block(channels, channels, kernel)[:2]

    def forward(self, features: Tensor) -> Tensor:
        return torch.relu(features + self.body(features))


def _orthogonal(update: Tensor) -> Tensor:
    """Muon's Newton-Schulz step (Jordan et al., 2024). PyTorch's own Muon does not take convolutions."""
    matrix = update.flatten(1).bfloat16()
    tall = len(matrix) > matrix.shape[1]
    matrix = (matrix.T if tall else matrix) / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (-4.775 * gram + 2.0315 * gram @ gram) @ matrix
    return (matrix.T if tall else matrix).reshape(update.shape)


def fit(name: str, model: nn.Module, losses: Callable[[random.Random], Losses], steps: int, seed: int) -> None:
    """Train, going on from the checkpoint if there is one. Each step's batch depends on the seed and the step alone."""
    cv2.setNumThreads(1)
    model.to(memory_format=torch.channels_last).train()
    hidden = [module.weight for module in model.modules() if isinstance(module, nn.Conv2d) and module.bias is None]
    adam = torch.optim.AdamW(
        [p for p in model.parameters() if all(p is not w for w in hidden)], weight_decay=0.0, fused=True
    )
    momenta = [torch.zeros_like(weight) for weight in hidden]
    checkpoint, first = DATA / f"{name}.pt", 0
    if checkpoint.exists():
        weights, adam_state, momenta, first = torch.load(checkpoint)
        model.load_state_dict(weights)
        adam.load_state_dict(adam_state)
    totals: dict[str, float] = defaultdict(float)
    began = time.monotonic()
    for step in range(first, steps):
        pace = min((step + 1) / 60, 1, (steps - step) / (0.85 * steps) + 0.01)
        parts = losses(random.Random(f"{seed}-{step}"))
        model.zero_grad()
        torch.stack(list(parts.values())).sum().backward()
        nn.utils.clip_grad_norm_(model.parameters(), 5)
        adam.param_groups[0]["lr"] = 4e-3 * pace
        adam.step()
        with torch.no_grad():
            for weight, momentum in zip(hidden, momenta, strict=True):
                momentum.lerp_(weight.grad, 0.1)
                weight.mul_(1 - 1e-4 * pace).sub_(_orthogonal(weight.grad.lerp(momentum, 0.9)), alpha=0.01 * pace)
        for key, value in parts.items():
            totals[key] += value.item() / _REPORT_EVERY
        if (step + 1) % _REPORT_EVERY == 0 or step + 1 == steps:
            torch.save((model.state_dict(), adam.state_dict(), momenta, step + 1), checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
            report = " ".join(f"{key} {value:.3f}" for key, value in totals.items())
            print(f"{name} {step + 1}/{steps} {time.monotonic() - began:.0f} s {report}", flush=True)
            totals.clear()


def fast_maths() -> torch.autocast:
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())


def export(name: str, model: nn.Module, example: Tensor, free_axes: list[int], outputs: list[str]) -> None:
    model.to(memory_format=torch.contiguous_format).eval()
    WEIGHTS.mkdir(exist_ok=True)
    axes = {"pixels": {axis: f"size{axis}" for axis in free_axes}}
    path = WEIGHTS / f"{name}.onnx"
    torch.onnx.export(
        model, (example,), path, input_names=["pixels"], output_names=outputs, dynamic_axes=axes, dynamo=False
    )
