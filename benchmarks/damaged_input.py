"""Feeds damaged input to every reader for some seconds each, and lists what did not end in a clear error."""

import sys
import tempfile
import traceback
from pathlib import Path
from random import Random
from time import monotonic

from tests.support.fuzzing import READERS, faults


def main(seconds: float, names: list[str]) -> int:
    found: dict[tuple[str, int | None], str] = {}
    for reader in (reader for reader in READERS if reader.__name__ in names or not names):
        seed, end = 0, monotonic() + seconds
        with tempfile.TemporaryDirectory() as folder:
            while monotonic() < end:
                for error in faults(reader, Random(seed := seed + 1), Path(folder)):
                    frames = traceback.extract_tb(error.__traceback__)
                    ours = [frame for frame in frames if Path(frame.filename).is_relative_to(Path.cwd())][-1]
                    found.setdefault((ours.filename, ours.lineno), f"{reader.__name__}, seed {seed}: {error!a:.200}")
        print(f"{reader.__name__}: {seed:,} inputs")
    for (file, line), fault in found.items():
        print(f"{file}:{line}: {fault}")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main(float(sys.argv[1]) if sys.argv[1:] else 10, sys.argv[2:]))
