"""Results kept by the content that they came from, so that any client's next frame costs only what changed."""

import secrets
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

import numpy as np
from cachetools import LRUCache
from xxhash import xxh3_128_digest

from omnitool.screen import Pixels

T = TypeVar("T")
_SEED = secrets.randbits(64)  # so that no client can prepare a picture that passes for another's


def digest(pixels: Pixels) -> bytes:
    return xxh3_128_digest(np.ascontiguousarray(pixels).data, _SEED + len(pixels))


class CropCache(Generic[T]):
    """Calls `work` once for all the crops that it has not seen. A result must depend on its own crop alone."""

    def __init__(self, work: Callable[[Sequence[Pixels]], list[T]], size: int) -> None:
        self._work = work
        self._known: LRUCache[bytes, T] = LRUCache(size)

    def __call__(self, crops: Sequence[Pixels]) -> list[T]:
        keys = [digest(crop) for crop in crops]
        results = {key: self._known[key] for key in keys if key in self._known}
        if new := {key: crop for key, crop in zip(keys, crops, strict=True) if key not in results}:
            fresh = dict(zip(new, self._work(list(new.values())), strict=True))
            self._known.update(fresh)
            results |= fresh
        return [results[key] for key in keys]
