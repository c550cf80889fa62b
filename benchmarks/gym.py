"""The gym on real desktops, with no model: the proof of its checkers, or a tuning and its promotion.

python -m benchmarks.gym prove [TASKS...] [--seeds N]
python -m benchmarks.gym tune [TASKS...]
"""

import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from time import monotonic

from omnitool.gym.proof import flaw
from omnitool.gym.session import read_results


def omnitool(*arguments: str | Path, config: Path) -> None:
    """With a configuration of its own, so that the defaults are measured and no promotion lasts."""
    began = monotonic()
    subprocess.run([sys.executable, "-m", "omnitool", *arguments], env=os.environ | {"XDG_CONFIG_HOME": str(config)})
    print(f"That took {monotonic() - began:.0f} s.", flush=True)


def main(what: str = "prove", *arguments: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        out, config = Path(scratch, "out"), Path(scratch, "config")
        if what == "tune":
            omnitool(
                "tune",
                *(arguments or ["worlds/wizard", "editor/append", "--generations", "3"]),
                "--out",
                out,
                config=config,
            )
            omnitool("tune", "--promote", out, config=config)
            return
        omnitool("gym", "--prove", "--desktops", "2", *arguments, "--out", out, config=config)
        results = read_results(out)
        for player, runs in Counter(result.player for result in results).items():
            own = [result for result in results if result.player == player]
            passed, flawed = sum(result.passed for result in own), sum(bool(flaw(result)) for result in own)
            print(f"{player}: {passed} of {runs} passed; {flawed} broke off or were judged wrongly")


if __name__ == "__main__":
    main(*sys.argv[1:])
