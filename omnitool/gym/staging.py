"""Sets a task up on a fresh sandbox."""

import asyncio
import json
import shlex
import shutil
from contextlib import suppress
from pathlib import Path

import openpyxl

from omnitool.desktop.base import Desktop
from omnitool.desktop.sandbox import jail
from omnitool.desktop.sandbox.places import Places
from omnitool.errors import DesktopError, InputError, Surprise
from omnitool.gym.state import State, read_records, read_state
from omnitool.gym.suites import miniwob
from omnitool.gym.task import Rows, Task

_KIT = Path(__file__).parent / "kit"
_SITE = "http://localhost:8000"
_CORNER = (1270, 790)  # where the pointer covers nothing
_READY_S = 90
_DRAWN_S = 0.4  # a new window has the focus before it is drawn
_POLL_S = 0.02
_PROGRAMS = {"editor": "mousepad", "files": "pcmanfm", "spreadsheet": "gnumeric", "calculator": "galculator"}
_NEEDS = _PROGRAMS | {"browser": "chromium", "miniwob": "chromium", "world": "python3"}


def check_programs(tasks: list[Task]) -> None:
    needed = {_NEEDS[task.program] for task in tasks if task.program}
    if missing := sorted(program for program in needed if not jail.is_installed(program)):
        raise InputError(f"These tasks need more programs. Run: sudo apt-get install {' '.join(missing)}")


def lay_out(task: Task, places: Places) -> None:
    for folder in ("Desktop", "Documents", "Downloads"):
        (places.home / folder).mkdir(parents=True, exist_ok=True)
    for path, content in task.files.items():
        _write(places.home, path, content)
    shutil.copytree(_KIT, places.kit, ignore=shutil.ignore_patterns("__*"))
    (places.kit / "world.json").write_text(json.dumps(task.world))
    for path, page in task.pages.items():
        _write(places.kit / "site", path, page)
    if task.program == "miniwob":
        miniwob.copy_site(task, places.kit / "site")
    # Started together with the desktop's own windows, the program might not get the focus.
    lines = [f"until [ -e /opt/kit/go ]; do sleep {_POLL_S}; done", shlex.join(_command(task))]
    if (places.kit / "site").exists():
        lines[:0] = ["python3 -I /opt/kit/server.py"]
    (places.kit / "start.sh").write_text("\n".join(lines))


async def start(task: Task, places: Places, desktop: Desktop) -> Task:
    """Return once the task's program is in front. A MiniWoB++ page words its task only now."""
    await desktop.move(_CORNER)
    (places.kit / "go").touch()
    loaded = places.kit_output / "loaded.jsonl"
    try:
        async with asyncio.timeout(_READY_S):
            while task.program and not await _has_window(desktop):
                await asyncio.sleep(_POLL_S)
            while task.program in ("browser", "miniwob") and not read_records(loaded):
                await asyncio.sleep(_POLL_S)
    except TimeoutError:
        reason = (places.log.read_text(errors="replace").strip().splitlines() or ["no reason given"])[-1]
        raise DesktopError(f"The task's {task.program} did not open within {_READY_S} s ({reason}).") from None
    await desktop.view.settle(desktop.view.frame(), _DRAWN_S, _DRAWN_S)
    return miniwob.worded(task, str(read_records(loaded)[0]["instruction"])) if task.program == "miniwob" else task


def state_of(places: Places) -> State:
    return read_state(places.home, places.kit_output / "records.jsonl")


async def _has_window(desktop: Desktop) -> bool:
    assert desktop.guest
    with suppress(DesktopError, Surprise):  # the helper is still starting
        return bool((await desktop.guest.front())[1])
    return False


def _command(task: Task) -> list[str]:
    if task.program in _PROGRAMS:
        flags = {"files": ["--new-win"], "spreadsheet": ["--no-splash"]}.get(task.program, [])
        shown = [f"/home/user/{task.open or ''}"] if task.open or task.program == "files" else []
        return [_PROGRAMS[task.program], *flags, *shown]
    if task.program == "world":
        return ["python3", "-I", "/opt/kit/worlds.py"]
    if not task.program:
        return ["true"]
    browser, address = jail.launchers()["Browser"].split()[:-1], f"{_SITE}/{task.open or ''}"
    if task.program == "miniwob":  # whose pages are 160 by 210 points
        return [*browser, "--force-device-scale-factor=2", f"--app={address}"]
    return [*browser, address]


def _write(root: Path, name: str, content: str | Rows) -> None:
    path = root / name
    try:
        (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
        if isinstance(content, list):
            book = openpyxl.Workbook()
            for row in content:
                book.worksheets[0].append(row)
            for column in "ABCDEFGH":
                book.worksheets[0].column_dimensions[column].width = 16
            book.save(path)
        elif not name.endswith("/"):
            path.write_text(content, "utf-8")
    except OSError as error:
        raise InputError(f"Cannot make the task's {name}: {error.strerror}") from None
