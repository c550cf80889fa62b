"""The helper's abilities on an X11 desktop."""

import ctypes
import os
import shutil
import subprocess
import threading
from pathlib import Path
from time import monotonic, sleep

from . import x11, x11_keys
from .common import Refusal

NAME = "Linux"
_LAYOUTS = {"us": "us", "gb": "uk", "de": "de", "fr": "fr"}
_XCLIP = ["xclip", "-selection", "clipboard"]
_TIMEOUT_S = 3
_FROM_A_PAGER = 2  # the window manager obeys such a request without asking who has the focus


def abilities() -> list[str]:
    if not os.environ.get("DISPLAY"):
        return []
    libraries = {"switch": "libX11.so.6", "type": "libXtst.so.6", "tree": "libatspi.so.0"}
    found = [name for name, library in libraries.items() if _loads(library)]
    return [*found, "clipboard"] if shutil.which("xclip") else found


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def layout() -> str | None:
    if not os.environ.get("DISPLAY"):
        return None
    with x11.connect() as display:
        _, _, name, variant, *_ = display.text(display.root, "_XKB_RULES_NAMES").split("\0") + [""] * 4
    return None if variant else _LAYOUTS.get(name)


def type_text(text: str) -> None:
    with x11.connect() as display:
        x11_keys.type_text(display, text)


def clipboard() -> str:
    try:
        return subprocess.run([*_XCLIP, "-out"], capture_output=True, timeout=_TIMEOUT_S).stdout.decode(
            errors="replace"
        )
    except subprocess.TimeoutExpired:
        raise Refusal("the program that holds the clipboard does not answer") from None


def set_clipboard(text: str) -> None:
    subprocess.run(
        _XCLIP, input=text.encode(), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=_TIMEOUT_S
    )
    deadline = monotonic() + _TIMEOUT_S
    while clipboard() != text:  # xclip takes the clipboard in the background
        if monotonic() > deadline:
            raise Refusal("the clipboard did not take the text")
        sleep(0.01)


def programs() -> dict[str, list[str]]:
    """None but those in the settings: a menu entry can hold any command, and any program can add one."""
    return {}


def start(command: list[str]) -> None:
    quiet = subprocess.DEVNULL
    program = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
    threading.Thread(target=program.wait, daemon=True).start()


def show(document: Path, viewer: list[str] | None) -> None:
    if not viewer:
        raise Refusal(f"no program here opens {document.suffix} files")
    start([*viewer, str(document)])


def windows() -> dict[int, str]:
    with x11.connect() as display:
        furniture = {display.atom(f"_NET_WM_WINDOW_TYPE_{kind}") for kind in ("DESKTOP", "DOCK")}
        return {
            window: display.text(window, "_NET_WM_NAME") or display.text(window, "WM_NAME")
            for window in display.numbers(display.root, "_NET_CLIENT_LIST")
            if furniture.isdisjoint(display.numbers(window, "_NET_WM_WINDOW_TYPE"))
        }


def front_window() -> int:
    with x11.connect() as display:
        return display.active_window()


def activate(window: int) -> None:
    with x11.connect() as display:
        display.send(window, "_NET_ACTIVE_WINDOW", _FROM_A_PAGER, to_manager=True)
        deadline = monotonic() + _TIMEOUT_S
        # A window with an open dialog hands the focus to that dialog.
        while window not in (active := display.active_window(), *display.numbers(active, "WM_TRANSIENT_FOR")):
            if monotonic() > deadline:
                raise Refusal("the window did not come to the front")
            sleep(0.01)
