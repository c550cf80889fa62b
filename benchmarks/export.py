"""Time and memory of `omnitool export` on many runs and on long ones: python -m benchmarks.export [RUNS] [STEPS]

Each step has a picture of its own and 120 elements. The baseline is copying the same folders.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from time import monotonic

import numpy as np
import psutil

from omnitool.images import encode_png
from omnitool.screen import Box, Element
from tests.support.made_runs import page

SIZE = Box(0, 0, 1280, 720)


def make_runs(folder: Path, runs: int, steps: int) -> None:
    pixels = page(size=SIZE[2:]).pixels.copy()
    boxes = (Box.sized(number % 10 * 120, number // 10 * 50, 100, 30) for number in range(120))
    elements = [Element("button", box, f"Item {number}").to_wire(SIZE) for number, box in enumerate(boxes)]
    for run in range(runs):
        (place := folder / f"20270101_{run:06}").mkdir(parents=True)
        task = "Task " + "".join(chr(97 + int(digit)) for digit in str(run))
        (place / "run.json").write_text(json.dumps({"task": task, "outcome": "done", "settings": {"model": None}}))
        with (place / "trajectory.json").open("w") as lines:
            for number in range(1, steps + 1):
                pixels[-1, :2] = np.frombuffer((run * steps + number).to_bytes(6), np.uint8).reshape(2, 3)
                names = {f"{kind}_path": f"{kind}_{number}.png" for kind in ("screenshot", "som_screenshot")}
                picture = encode_png(pixels)
                for name in names.values():
                    (place / name).write_bytes(picture)
                effect = {"action": "click", "result": "changed", "point": [50, 15], "changed": [[0, 0, 99, 99]]}
                step = {"actions": [{"action": "click", "target": 0}], "effects": [effect], "elements": elements}
                print(json.dumps(names | step), file=lines)


def measure(runs: int, steps: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        make_runs(source := Path(scratch, "runs"), runs, steps)
        began = monotonic()
        shutil.copytree(source, Path(scratch, "copy"))
        copied, peak = monotonic(), 0
        command = [sys.executable, "-m", "omnitool", "export", str(source), "-o", f"{scratch}/sets", "--json"]
        with psutil.Popen(command, stdout=subprocess.PIPE) as export:
            while True:
                try:
                    peak = max(peak, export.memory_info().rss)
                    export.wait(0.1)
                    break
                except psutil.TimeoutExpired:
                    pass
            rows = json.load(export.stdout)["rows"]
        seconds = monotonic() - copied
    print(f"{runs} runs of {steps} steps: {seconds:.1f} s ({seconds / (copied - began):.0f}x a copy), ", end="")
    print(f"{seconds / runs / steps * 1000:.1f} ms a step, peak {peak / 2**20:.0f} MB, rows {rows}")


if __name__ == "__main__":
    many, long = (int(word) for word in sys.argv[1:] or (2000, 500))
    measure(many, 3)
    measure(2, long)
