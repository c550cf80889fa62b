"""Reads the accessibility tree in a process of its own, since a call into a hung program cannot be interrupted."""

import json
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from time import monotonic

from .common import NO_CONSOLE, PYTHON, Node, Refusal

WORKER_FLAG = "--tree"
_READS_PER_WORKER = 500  # the libraries keep some of what they have seen


class Tree:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._worker: subprocess.Popen[bytes] | None = None
        self._reads = 0

    def warm_up(self) -> None:
        if self._lock.acquire(blocking=False):
            with suppress(OSError):
                self._running_worker()
            self._lock.release()

    def read(self, seconds: float) -> list[Node]:
        deadline = monotonic() + seconds
        if not self._lock.acquire(timeout=seconds):
            raise Refusal(f"the accessibility tree did not answer within {seconds:g} s")
        try:
            line = self._ask(self._running_worker(), deadline - monotonic())
            self._reads += 1
            if not line.endswith(b"\n") or self._reads >= _READS_PER_WORKER:
                self._end_worker()
        finally:
            self._lock.release()
        if not line.endswith(b"\n"):
            fault = f"did not answer within {seconds:g} s" if monotonic() >= deadline - 0.05 else "cannot be read"
            raise Refusal(f"the accessibility tree {fault}")
        nodes: list[Node] = json.loads(line)
        return nodes

    def _ask(self, worker: subprocess.Popen[bytes], seconds: float) -> bytes:
        assert worker.stdin and worker.stdout
        watchdog = threading.Timer(seconds, worker.kill)
        watchdog.start()
        try:
            worker.stdin.write(b"\n")
            worker.stdin.flush()
            return worker.stdout.readline()
        except OSError:
            return b""
        finally:
            watchdog.cancel()

    def _running_worker(self) -> subprocess.Popen[bytes]:
        if not self._worker or self._worker.poll() is not None:
            self._end_worker()
            self._worker = subprocess.Popen(
                [PYTHON, "-I", "-S", "-B", str(Path(__file__).with_name("__main__.py")), WORKER_FLAG],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                creationflags=NO_CONSOLE,
            )
        return self._worker

    def _end_worker(self) -> None:
        if self._worker:
            with suppress(OSError), self._worker:
                self._worker.kill()
        self._worker, self._reads = None, 0


def work() -> None:
    """Answer each line with the controls of the window in front, leaving out those that something covers."""
    if sys.platform == "win32":
        from .windows_tree import Reader
    else:
        from .linux_tree import Reader
    reader = Reader()
    for _ in sys.stdin:
        print(json.dumps(reader.read()), flush=True)
