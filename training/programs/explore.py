"""Opens one program, wanders through its menus and tabs, and saves each screen with its accessibility nodes.

It clicks at random, so `capture` runs it confined. It uses the system's Python, which has the AT-SPI bindings.
"""

import json
import random
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyatspi
from gi.repository import GLib
from PIL import ImageGrab
from Xlib import X, display, error

Rect = tuple[int, int, int, int]
Node = dict[str, Any]

MAX_CHILDREN = 400  # a spreadsheet has billions
CLIPPING = {"scroll pane", "viewport", "table", "tree table", "tree", "list", "frame", "dialog", "page tab list"}
STATES = ("CHECKED", "PRESSED", "SELECTED", "ENABLED", "EDITABLE")
AVOIDED = re.compile(r"quit|exit|close|help|about|online|report|donat|web|full ?screen|print|log ?out|hide", re.I)


def x_windows(connection: Any) -> list[tuple[Rect, bool]]:
    """The visible windows, topmost first, each with whether it is a popup."""
    found = []
    for window in reversed(connection.screen().root.query_tree().children):
        with suppress(error.XError):
            facts, place = window.get_attributes(), window.get_geometry()
            if facts.map_state == X.IsViewable and facts.win_class == X.InputOutput and place.width > 8:
                rect = (place.x, place.y, place.x + place.width, place.y + place.height)
                found.append((rect, bool(facts.override_redirect)))
    return found


def rect_of(accessible: Any) -> Rect:
    x, y, width, height = accessible.queryComponent().getExtents(pyatspi.DESKTOP_COORDS)
    return x, y, x + width, y + height


def holds(outer: Rect, inner: Rect, slack: int = 3) -> bool:
    return all(outer[i] - slack <= inner[i] and inner[i + 2] <= outer[i + 2] + slack for i in (0, 1))


def walk(accessible: Any, clips: list[Rect], parents: list[str]) -> Iterator[Node]:
    with suppress(GLib.Error, NotImplementedError, AttributeError):
        states, role = accessible.getState(), accessible.getRoleName()
        if not states.contains(pyatspi.STATE_SHOWING):
            return
        rect, count = rect_of(accessible), accessible.childCount
        if role in ("menu", "popup menu"):
            clips = []
        if rect[2] - rect[0] > 3 and rect[3] - rect[1] > 3 and all(holds(clip, rect) for clip in clips):
            held = [name.lower() for name in STATES if states.contains(getattr(pyatspi, f"STATE_{name}"))]
            yield {"role": role, "box": rect, "name": accessible.name, "states": held, "parents": parents}
        for index in range(count if count <= MAX_CHILDREN else 0):
            yield from walk(accessible[index], clips + [rect] * (role in CLIPPING), [*parents, role])


def visible_nodes(windows: list[tuple[Rect, bool]]) -> list[Node]:
    """The nodes that no other window covers. AT-SPI does not know the stacking order, but X does."""
    nodes = {}
    for top in (top for program in pyatspi.Registry.getDesktop(0) if program for top in program if top):
        found = list(walk(top, [], []))
        if not (found and windows):
            continue
        distances = [sum(abs(a - b) for a, b in zip(rect, found[0]["box"], strict=True)) for rect, _ in windows]
        for node in found:
            own = distances.index(min(distances))
            if {"menu", "popup menu"} & set(node["parents"]):
                own = next((i for i, (rect, popup) in enumerate(windows) if popup and holds(rect, node["box"])), -1)
            left, top_edge, right, bottom = node["box"]
            above = (rect for rect, _ in windows[:own])
            covered = any(
                r[0] < right - 3 and left + 3 < r[2] and r[1] < bottom - 3 and top_edge + 3 < r[3] for r in above
            )
            if own >= 0 and not covered and holds(windows[own][0], node["box"]):
                nodes[node["role"], node["box"]] = node | {"window": own}
    return list(nodes.values())


def send(*words: object) -> None:
    subprocess.run(["xdotool", *map(str, words)], check=False)


def wander(nodes: list[Node], rng: random.Random, windows: int) -> None:
    nodes = [node for node in nodes if "enabled" in node["states"] and not AVOIDED.search(node["name"])]
    front = [node for node in nodes if node["window"] == min(node["window"] for node in nodes)]
    in_menu = [node for node in front if {"menu", "popup menu"} & set(node["parents"])]
    opening = [node for node in in_menu if node["name"].endswith(("...", "…"))]
    menus = [node for node in front if node["parents"][-1:] == ["menu bar"]]
    switches = [node for node in front if node["role"] in ("page tab", "check box", "list item", "table cell")]
    buttons = [node for node in front if node["role"] in ("push button", "toggle button")]
    if opening or in_menu:
        choices = opening or in_menu
    elif windows > 1 and not menus:
        choices = switches if rng.random() < 0.5 else []
    else:
        choices = rng.choice([menus, menus, menus, switches]) or buttons
    if not choices:
        return send("key", "Escape")
    left, top, right, bottom = rng.choice(choices)["box"]
    return send("mousemove", (left + right) // 2, (top + bottom) // 2, "click", 1)


def main(prefix: str, seed: str, screens: str, size: str, *command: str) -> None:
    rng = random.Random(seed)
    server = subprocess.Popen(["Xvfb", "-displayfd", "1", "-screen", "0", f"{size}x24"], stdout=subprocess.PIPE)
    assert server.stdout and server.stdout.readline()
    subprocess.Popen(["openbox"])
    subprocess.Popen(command)
    connection = display.Display()
    deadline = time.monotonic() + 30
    while len(visible_nodes(x_windows(connection))) < 8 and time.monotonic() < deadline:
        time.sleep(1)
    time.sleep(3)
    if rng.random() < 0.7:
        send("key", "super+Up")
    seen = set()
    for _ in range(2 * int(screens)):
        time.sleep(1.2)
        windows, picture = x_windows(connection), ImageGrab.grab()
        nodes = visible_nodes(windows)
        layout = frozenset((node["box"], *node["states"]) for node in nodes)
        if len(nodes) >= 8 and layout not in seen and windows == x_windows(connection):
            seen.add(layout)
            picture.save(f"{prefix}-{len(seen)}.png", compress_level=1)
            Path(f"{prefix}-{len(seen)}.nodes.json").write_text(json.dumps(nodes))
        if len(seen) == int(screens):
            break
        wander(nodes, rng, len(windows))


if __name__ == "__main__":
    main(*sys.argv[1:])
