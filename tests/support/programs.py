"""Real programs on an Xvnc, and an executor for them."""

import os
import shutil
import subprocess
from contextlib import asynccontextmanager
from time import monotonic

from tests.support import runs
from tests.support.x11 import wait_for


def start(xvnc, folder, *command):
    """With a home of its own, and without the user's session bus."""
    folders = [f"{name}={folder}" for name in ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME")]
    alone = ["DBUS_SESSION_BUS_ADDRESS=disabled:", "GSETTINGS_BACKEND=memory", "NO_AT_BRIDGE=1"]
    return xvnc.launch("env", *folders, *alone, *map(str, command), stdout=subprocess.DEVNULL)


def start_window_manager(xvnc, folder):
    start(xvnc, folder, "openbox", "--startup", f"touch {folder}/managed")
    wait_for((folder / "managed").exists)


def start_chromium(xvnc, folder, url):
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))))
    quiet = ["--no-first-run", "--disable-gpu", "--disable-background-networking", "--test-type", "--no-sandbox"]
    return start(xvnc, folder, program, *quiet, f"--user-data-dir={folder}/chromium", "--kiosk", url)


def selected(xvnc, selection="clipboard"):
    command = ["xclip", "-o", "-selection", selection]
    environment = os.environ | {"DISPLAY": xvnc.display}
    return subprocess.run(command, env=environment, capture_output=True, encoding="utf-8", timeout=10).stdout


@asynccontextmanager
async def executor_on(xvnc, **settings):
    async with runs.executor_on(xvnc, **settings) as executor:
        await executor.desktop.move((1, 1))  # until then, the server draws the pointer into the picture
        yield executor


async def until_shown(executor, text, seconds=60):
    deadline = monotonic() + seconds
    while not any(text in element.text for element in (await executor.look()).screen.elements):
        assert monotonic() < deadline, f"{text!r} is still not on the screen"
        await executor.eyes.view.next_update(0.5)
