"""Runs Python in the guest, for a limited time."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from .common import NO_CONSOLE, PYTHON

_MAX_OUTPUT_BYTES = 65_536


def run(code: str, seconds: float, folder: Path, environment: dict[str, str] | None = None) -> dict[str, Any]:
    # Files, not pipes: a program that the code leaves running would hold a pipe open.
    with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as output:
        source.write(code.encode())
        source.seek(0)
        process = subprocess.Popen(
            [PYTHON, "-X", "utf8", "-u", "-"],
            stdin=source,
            stdout=output,
            stderr=output,
            cwd=folder,
            env=environment,
            creationflags=NO_CONSOLE,
            start_new_session=True,
        )
        try:
            exit_code = process.wait(seconds)
        except subprocess.TimeoutExpired:
            exit_code = None
            _end_with_children(process)
        output.seek(max(0, output.seek(0, os.SEEK_END) - _MAX_OUTPUT_BYTES))
        text = output.read(_MAX_OUTPUT_BYTES).decode(errors="replace")
    return {"exit_code": exit_code, "output": text.replace("\r\n", "\n")}


def _end_with_children(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError, subprocess.TimeoutExpired):
        if sys.platform == "win32":
            command = ["taskkill", "/F", "/T", "/PID", str(process.pid)]
            subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=5, creationflags=NO_CONSOLE)
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()
