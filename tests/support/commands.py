"""Running the installed commands, and watching their processes."""

import json
import subprocess
import sys

import psutil

OMNITOOL = [sys.executable, "-m", "omnitool"]


def cli(*arguments):
    words = [word if isinstance(word, str) else json.dumps(word) for word in arguments]
    return subprocess.run([*OMNITOOL, *words], capture_output=True, text=True, timeout=120)


def assert_refused(result, exit_code, cause):
    assert result.returncode == exit_code, result.stderr
    assert cause in result.stderr
    assert len(result.stderr.splitlines()) == 1, result.stderr


def sandbox_processes(places):
    keeper = psutil.Process(int((places.root / "keeper.lock").read_text()))
    return [keeper, *keeper.children(recursive=True)]


def alive(processes):
    def runs(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return [process for process in processes if runs(process)]
