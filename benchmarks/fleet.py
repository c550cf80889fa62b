"""Memory, CPU and throughput of a fleet of sandboxes, and from those a projection.

python -m benchmarks.fleet [--desktops 1 2 4 8] [--tasks-each 2]

It runs `omnitool gym` on editor tasks, each in a fresh sandbox. The model is a stand-in that gives the reference
solution after 3 s. Memory is the proportional set size of the whole process tree.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from math import ceil
from pathlib import Path

import psutil

from omnitool.fleet.on_ray import CPUS_PER_DESKTOP
from omnitool.gym import catalogue
from tests.support.model_server import completion

TASK = "editor/write"
MODEL_S = 3
NODE_CORES, NODE_GB, NODE_LOAD = 16, 64, 0.7


@contextmanager
def slow_model(seeds, seconds=MODEL_S):
    """Yields the options that name it."""
    (entry,) = catalogue.choose([TASK], None, 0)
    tasks = [entry.task(seed) for seed in range(seeds)]

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            prompt = json.dumps(request["messages"][1:], ensure_ascii=False)
            solution = next(task.solution for task in tasks if task.instruction in prompt)
            step = int(re.search(r"Screen at step (\d+)", prompt)[1])
            actions = [action.model_dump(mode="json") for action in solution[min(step, len(solution)) - 1]]
            time.sleep(seconds)
            with suppress(ConnectionError):
                self.send_response(200)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(completion(json.dumps({"actions": actions})).body.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield ["--model", "compatible:stand-in", "--base-url", f"http://127.0.0.1:{server.server_port}/v1"]
        server.shutdown()


@dataclass
class Measured:
    desktops: int
    tasks: int
    passed: int
    calls: int
    seconds: float
    cpu_seconds: float
    peak_mb: float

    @property
    def per_minute(self):
        return 60 * self.tasks / self.seconds


def watch(process):
    """CPU seconds and peak memory of a process and all that it starts. Very brief processes are missed."""
    cpu, peak = {}, 0
    while process.poll() is None:
        memory = 0
        with suppress(psutil.Error):
            for each in [process, *process.children(recursive=True)]:
                with suppress(psutil.Error):
                    cpu[each.pid] = sum(each.cpu_times()[:2])
                    memory += each.memory_full_info().pss
        peak = max(peak, memory)
        time.sleep(0.5)
    return sum(cpu.values()), peak / 2**20


def measure(desktops, tasks):
    with tempfile.TemporaryDirectory() as out, slow_model(tasks) as model:
        command = [sys.executable, "-m", "omnitool", "gym", TASK, "--seeds", str(tasks), "--out", out, *model]
        began = time.monotonic()
        cpu_seconds, peak = watch(psutil.Popen([*command, "--desktops", str(desktops)], stdout=subprocess.DEVNULL))
        seconds = time.monotonic() - began
        results = list(map(json.loads, Path(out, "results.jsonl").read_text().splitlines()))
    passed, calls = sum(r["passed"] for r in results), sum(r["totals"]["calls"] for r in results)
    return Measured(desktops, tasks, passed, calls, seconds, cpu_seconds, peak)


def project(least, most):
    """CPU is what a task takes, at the smallest fleet's pace. Under Ray, each desktop is like a fleet of one."""
    further_mb = (most.peak_mb - least.peak_mb) / (most.desktops - least.desktops)
    alone_mb, pace = least.peak_mb - further_mb * (least.desktops - 1), least.per_minute / least.desktops
    each_cores = most.cpu_seconds / most.tasks * pace / 60
    print(f"\nA desktop: {each_cores:.2f} cores; {alone_mb:.0f} MB alone, {further_mb:.0f} MB in a shared process.")
    print(f"\nPROJECTION for Ray, not measured. Nodes: {NODE_CORES} cores, {NODE_GB} GB, at most {NODE_LOAD:.0%} used.")
    print(heading("Desktops", "Cores busy", "Memory, GB", "Nodes", "Tasks an hour", "Model calls a minute"))
    for count in (100, 1000):
        cores, memory = count * each_cores, count * alone_mb / 1024
        used, reserved = max(cores / NODE_CORES, memory / NODE_GB) / NODE_LOAD, count * CPUS_PER_DESKTOP / NODE_CORES
        nodes, calls = ceil(max(used, reserved)), count * pace * least.calls / least.tasks
        print(f"| {count:,} | {cores:.0f} | {memory:.0f} | {nodes} | {count * pace * 60:,.0f} | {calls:,.0f} |")


def heading(*titles):
    return f"| {' | '.join(titles)} |\n{'|---' * len(titles)}|"


def main():
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("--desktops", type=int, nargs="+", default=[1, 2, 4, 8])
    flags.add_argument("--tasks-each", type=int, default=2)
    options = flags.parse_args()
    print(f"{len(os.sched_getaffinity(0))} cores; the model takes {MODEL_S} s.")
    print(heading("Desktops", "Passed", "Tasks a minute", "Speed-up", "CPU s a task", "Cores busy", "Peak MB"))
    rows = []
    for count in sorted(set(options.desktops)):
        rows.append(row := measure(count, count * options.tasks_each))
        gain = row.per_minute / rows[0].per_minute
        print(
            f"| {count} | {row.passed} of {row.tasks} | {row.per_minute:.1f} | {gain:.1f}x "
            f"| {row.cpu_seconds / row.tasks:.1f} | {row.cpu_seconds / row.seconds:.2f} | {row.peak_mb:.0f} |",
            flush=True,
        )
    if len(rows) > 1:
        project(rows[0], rows[-1])


if __name__ == "__main__":
    main()
