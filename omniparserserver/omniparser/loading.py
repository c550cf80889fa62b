"""What the two models share: turning a failed load into one line with a remedy."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from omnitool.errors import InputError, how_to_add

DOWNLOAD = "`python -m omniparserserver.omniparser download`"


def require(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(f"OmniParser's weights need {module} ({error}). {how_to_add('omniparser')}") from None


def require_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"There is no file {path}. Get the weights with {DOWNLOAD}.")


def require_device(device: str) -> None:
    torch = require("torch")
    try:
        torch.zeros(1, device=device).cpu()
    except Exception as error:  # each backend has its own way to be absent
        raise InputError(f"PyTorch cannot use the device {device!r} ({_gist(error)}). Try --device cpu.") from None


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # tokenizers and safetensors raise nothing narrower
        raise InputError(f"Cannot use {path} ({_gist(error)}). Delete it and run {DOWNLOAD}.") from error


def _gist(error: Exception) -> str:
    text = f"{error} is missing" if isinstance(error, KeyError) else " ".join(str(error).split())
    return text[:300] or type(error).__name__
