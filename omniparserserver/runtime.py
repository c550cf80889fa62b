"""Loads models into ONNX Runtime, and spreads small jobs over the cores."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import distribution
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

T = TypeVar("T")
R = TypeVar("R")

CORES = min(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, 8)
_HERE = Path(__file__).parent
# The wheel has the weights inside this package; a checkout has them at its root.
WEIGHTS = _HERE / "weights" if (_HERE / "weights").is_dir() else _HERE.parent / "weights"
_POOL = ThreadPoolExecutor(CORES, "parser")


def ppocr_path(part: str) -> Path:
    return Path(str(distribution("rapidocr").locate_file(f"rapidocr/models/PP-OCRv6_{part}_small.onnx")))


def load(path: Path, threads: int = 1) -> "InferenceSession":
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, when the library loads
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Inputs come in every size, and a plan kept for each would grow without end.
    options.enable_mem_pattern = False
    # Threads that spin between calls would take the CPU from the desktop being driven.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


def in_parallel(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """One job for each core, since handing over a job costs about as much as reading a short word."""
    queue, results = enumerate(items), {}

    def drain() -> None:
        for index, item in queue:
            results[index] = work(item)

    for job in [_POOL.submit(drain) for _ in range(min(CORES, len(items)))]:
        job.result()
    return [results[index] for index in range(len(items))]
