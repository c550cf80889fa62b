"""One run of 2,000 steps on a Tk form, with a scripted model, watching what the process holds.

python -m benchmarks.soak [STEPS]
"""

import json
import subprocess
import sys
import tempfile
import time

import psutil

from tests.support.commands import OMNITOOL
from tests.support.model_server import ModelServer, act, click, done
from tests.support.x11 import Form, Xvnc

SAMPLES = 10


def main(steps: int = 2000) -> None:
    model = ModelServer()
    with Xvnc() as server, tempfile.TemporaryDirectory() as folder:
        form, every, last = Form(server), steps // SAMPLES, time.perf_counter()

        def reply(prompt: str) -> object:
            nonlocal last
            step = steps - len(model.replies)
            model.requests.clear()
            if step % every == 0:
                process, now = psutil.Process(command.pid), time.perf_counter()
                held = {"megabytes": process.memory_info().rss >> 20, "descriptors": process.num_fds()}
                held |= {"threads": process.num_threads(), "children": len(process.children(recursive=True))}
                pace = {"seconds_a_step": round((now - last) / every, 3), "prompt_characters": len(prompt)}
                print(json.dumps({"step": step} | held | pace), flush=True)
                last = now
            return act(click("Count") if model.replies else done())

        model.replies = [reply] * steps
        flags = ["--desktop", form.url, "--run-folder", folder, "--max-steps", str(steps), "--max-seconds", "86400"]
        command = subprocess.Popen([*OMNITOOL, "run", "Count", *flags, *model.flags], stdout=subprocess.DEVNULL)
        if command.wait() or form.events != ["Count"] * (steps - 1):
            raise SystemExit(f"The run ended with {command.returncode} after {len(form.events)} clicks")
    model.close()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
