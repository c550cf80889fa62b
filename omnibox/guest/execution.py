"""Runs Python in the guest, for a limited time."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import Any

from .common import NO_CONSOLE, PYTHON

_MAX_OUTPUT_BYTES = 65_536
_FLOOD_BYTES = 64 * 2**20
_POLL_S = 0.05
# Or a file in the folder that is named like a module, such as an uploaded csv.py, would be imported in its place.
_NO_FOLDER_IMPORTS = "-P" if sys.version_info >= (3, 11) else "-I"


def run(
    code: str,
    seconds: float,
    folder: Path,
    environment: dict[str, str] | None = None,
    abandoned: Callable[[], bool] = lambda: False,
) -> dict[str, Any]:
    """It is ended with its children at the time limit, once nobody waits for it, or if its output is a flood."""
    # Files, not pipes: a program that the code leaves running would hold a pipe open.
    with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as output:
        source.write(code.encode(errors="backslashreplace"))
        source.seek(0)
        process = subprocess.Popen(
            [PYTHON, _NO_FOLDER_IMPORTS, "-X", "utf8", "-u", "-"],
            stdin=source,
            stdout=output,
            stderr=output,
            cwd=folder,
            env=environment,
            creationflags=NO_CONSOLE,
            start_new_session=True,
        )
        deadline, exit_code, flooded = monotonic() + seconds, None, False
        while exit_code is None and not (flooded or abandoned() or monotonic() > deadline):
            with suppress(subprocess.TimeoutExpired):
                exit_code = process.wait(_POLL_S)
            flooded = os.fstat(output.fileno()).st_size > _FLOOD_BYTES
        if exit_code is None:
            _end_with_children(process)
            if flooded:
                exit_code = process.returncode
                output.seek(0, os.SEEK_END)
                output.write(f"\n[ended: it printed over {_FLOOD_BYTES // 2**20} MB]".encode())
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
