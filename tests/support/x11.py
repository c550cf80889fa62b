"""A real Xvnc, and the Tk form on it."""

import asyncio
import json
import os
import signal
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import psutil


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


async def until(condition):
    await asyncio.to_thread(wait_for, condition, 60)


async def watch_until(desktop, condition):
    """For a condition on the desktop's picture, which has to be read on its event loop."""
    async with asyncio.timeout(10):
        while not condition():
            await desktop.view.next_update(0.05)


def wait_for(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.02)
    return value


@contextmanager
def frozen(process):
    """The process stands still from the first line of the block."""
    process = psutil.Process(process.pid)
    process.send_signal(signal.SIGSTOP)
    try:
        wait_for(lambda: process.status() == psutil.STATUS_STOPPED)
        yield
    finally:
        process.send_signal(signal.SIGCONT)


class Xvnc:
    def __init__(self, *options, size="1024x640"):
        self.port = free_port()
        self.url = f"vnc://127.0.0.1:{self.port}"
        self._options = [*(options or ("-SecurityTypes", "None")), "-geometry", size]
        self._programs = []
        self.start()

    def start(self):
        command = ["Xvnc", "-displayfd", "1", "-rfbport", str(self.port), "-localhost", "-depth", "24", "-dpi", "96"]
        self.process = subprocess.Popen(
            [*command, "-UseBlacklist=0", "-noreset", *self._options], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        with self.process.stdout as pipe:
            self.display = f":{int(pipe.readline())}"

    def launch(self, *command, **options):
        options = {"stderr": subprocess.DEVNULL} | options
        self._programs.append(subprocess.Popen(command, env=os.environ | {"DISPLAY": self.display}, **options))
        return self._programs[-1]

    def frozen(self):
        return frozen(self.process)

    def stop(self):
        for process in (*reversed(self._programs), self.process):
            process.terminate()
            process.wait()
        self._programs.clear()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


class Form:
    PAD = (490, 330)
    """A point on the part of the window that reports raw input."""

    def __init__(self, xvnc):
        self.xvnc, self.url, self.log = xvnc, xvnc.url, []
        program = str(Path(__file__).with_name("form.py"))
        self._process = xvnc.launch(
            "/usr/bin/python3", program, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self._attach(self._process.stdin, self._process.stdout)

    def _attach(self, commands, reports):
        self._commands = commands
        threading.Thread(target=self._listen, args=[reports], daemon=True).start()
        wait_for(lambda: self.log)

    def _listen(self, reports):
        for line in reports:
            self.log.append(json.loads(line))

    def tell(self, command):
        """Returns the fields' values once the form has obeyed."""
        known = len(self.log)
        print(command, file=self._commands, flush=True)
        return wait_for(lambda: next((entry for entry in self.log[known:] if entry["event"] == "obeyed"), None))

    def details(self, *kinds):
        self.tell("read")
        return [entry for entry in self.log if entry["event"] in kinds]

    @property
    def events(self):
        self.tell("read")
        return [entry["event"] for entry in self.log if entry["event"] not in ("ready", "obeyed")]
