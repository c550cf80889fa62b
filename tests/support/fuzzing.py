"""Damages good input and feeds it to whatever reads it. Anything but a result or a clear error is a fault."""

import asyncio
import json
import shutil
import struct
import zlib
from contextlib import suppress
from copy import deepcopy
from types import SimpleNamespace
from unittest.mock import patch

import yaml

from omnitool import Settings, wiring
from omnitool.agent.native.claude import ClaudeDecider
from omnitool.agent.native.gpt import GptDecider
from omnitool.agent.reply import read_reply
from omnitool.api import settings_to_resume
from omnitool.datasets.export import Choices, export
from omnitool.desktop.rfb import BROKEN, RfbConnection
from omnitool.desktop.rfb_handshake import handshake
from omnitool.errors import OmnitoolError
from omnitool.gym.task_file import read_task_file
from omnitool.models.base import UnusableReply, Usage
from omnitool.models.locating import read_place
from omnitool.models.responses import Output
from omnitool.models.space import Space
from omnitool.routines import learn, parse_routine
from omnitool.routines.files import dump_routine
from omnitool.routines.progress import open_progress
from omnitool.routines.rows import Row, read_rows
from omnitool.runs.reader import read_run
from omnitool.runs.shelf import OpenRun, list_runs
from omnitool.runs.stats import collect_stats
from omnitool.runs.writer import RunWriter
from omnitool.settings import saved
from omnitool.settings.model import SPACES
from tests.support.made_runs import page, write_run
from tests.support.model_server import act, click, done, expect, key, write

ODD = [None, True, -1, 0, 7, 10**400, 0.5, 1e308, float("nan"), float("inf"), "", " ", "x", "{", "{x}", "\0", "\ud800"]
ODD += ["²", "../x", "~nobody-here", "x" * 3000, [], [1], ["x"], [None, None], [[]], [{}], {}, {"x": 1}, [1, 2, 3, 4]]
SCRAPS = [b'"', b"\0", b"\xff", b"\n", b"\r", b",", b";", b"\t", b"{", b"]", b"&a ", b"*a", b"!!x ", b"[" * 3000]
ACTIONS = [
    click([5, 6], hold="ctrl"),
    write("x", target="Name"),
    key("ctrl+s"),
    expect("Saved"),
    {"action": "drag", "target": "A", "to": [1, 2]},
    {"action": "zoom", "region": [0, 0, 1, 1]},
    {"action": "set_cells", "cells": {"A1": 1}, "formulas": {"B1": "=A1"}},
    {"action": "read", "name": "total", "target": "Total"},
]


def _places(value):
    for name in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, name
        yield from _places(value[name])


def changed(value, random):
    """With one part replaced or removed."""
    holder = [deepcopy(value)]
    parent, name = random.choice(list(_places(holder)))
    if parent is holder or random.random() < 0.85:
        parent[name] = random.choice(ODD)
    else:
        del parent[name]
    return holder[0]


def garbled(data, random):
    at = random.randrange(len(data) + 1)
    return data[:at] + random.choice([b"", *SCRAPS]) + data[at + random.choice([0, 0, 1, 9, len(data)]) :]


def damaged(value, random, dump=json.dumps):
    return garbled(dump(value).encode(), random) if random.random() < 0.2 else dump(changed(value, random)).encode()


def _lines(values):
    return "".join(f"{json.dumps(value)}\n" for value in (values if isinstance(values, list) else [values]))


def vnc_servers(random, folder):
    def update(x, width, encoding, data):
        return struct.pack(">BxHHHHHi", 0, 1, x, 0, width, 2, encoding) + data

    packed, text = zlib.compress(bytes(16)), b"\x10\0\0\1" + zlib.compress(b"\0\0\0\2a\0")
    data = b"RFB 003.008\n\1\2" + bytes(20) + struct.pack(">HH16xI", 4, 2, 1) + b"x"
    data += update(0, 2, 0, bytes(16)) + update(2, 2, 6, struct.pack(">I", len(packed)) + packed)
    data += update(0, 2, -239, bytes(18)) + update(1, 4, -257, b"") + update(0, 0, -261, b"\4")
    data += struct.pack(">B3xi", 3, -len(text)) + text + update(0, 8, -223, b"") + b"\2\1\0\0\0\0\1" + bytes(6)
    at = random.randrange(len(data))
    data = random.choice([garbled(data, random), data[:at] + random.randbytes(1) + data[at + 1 :]])

    async def listen():
        reader, writer = asyncio.StreamReader(), SimpleNamespace(write=len, is_closing=bool)
        reader.feed_data(data)
        reader.feed_eof()
        with suppress(*BROKEN):
            await RfbConnection(reader, writer, await handshake(reader, writer, "word"), compress=True).receive(len)

    yield lambda: asyncio.run(listen())


def replies(random, folder):
    space = Space(random.choice(SPACES), (1920, 1080), (1280, 720))
    reply = act(*random.sample(ACTIONS, 2), done(), plan=["a"], plan_step=1, ledger={"is_in_loop": {"answer": False}})
    text = damaged(reply, random).decode(errors="replace")
    yield lambda: read_reply(text, space).as_step([]).model_dump_json()
    place = garbled(b"Action: click(start_box='(12,34),(56,78)')", random).decode(errors="replace")
    yield lambda: space.point(read_place(place))


def tool_calls(random, folder):
    calls = {
        ClaudeDecider: [
            {"name": "scroll", "input": {"coordinate": [5, 6], "scroll_direction": "up", "scroll_amount": 3}},
            {"name": "key", "input": {"text": "ctrl+s", "repeat": 2}},
            {"name": "left_click", "input": {"text": "shift", "coordinate": [5, 6]}},
        ],
        GptDecider: [
            {"actions": [{"type": "scroll", "x": 1, "y": 2, "scroll_y": 300}, {"type": "keypress", "keys": ["A"]}]},
            {"action": {"type": "drag", "path": [{"x": 1, "y": 2}]}, "pending_safety_checks": [{"id": "1"}]},
        ],
    }
    heads = {ClaudeDecider: {"type": "tool_use", "toolset_name": "computer"}, GptDecider: {"type": "computer_call"}}
    kind, space = random.choice(list(calls)), Space("pixels", (1920, 1080), (1280, 720))
    output = Output("", Usage(), False, [changed(heads[kind] | random.choice(calls[kind]), random)])
    yield lambda: kind(None)._step(output, SimpleNamespace(steps=[]), space, None)[1].model_dump_json()


def routines(random, folder):
    routine = {
        "params": ["x"],
        "example": {"x": "1"},
        "steps": [write("{x}", target="Name", then="Saved"), click("OK", checked="yes"), random.choice(ACTIONS)],
        "popups": [{"when": "Tip", "steps": [key("escape")]}],
        "targets": {"Name": {"label": "Name", "neighbours": {"A": [1, 2]}, "offset": [1, 2]}},
    }
    text = damaged(routine, random, yaml.dump)

    def survives_saving():
        assert parse_routine(dump_routine(read := parse_routine(text))) == read

    yield survives_saving


def rows(random, folder):
    (path := folder / "rows.csv").write_bytes(garbled(garbled(b'Name,Sum\n"Lee, Jo",1.50\nAl,2\n', random), random))
    yield lambda: read_rows(path, ["name", "sum"])


def row_records(random, folder):
    entries = [
        {"version": 1},
        {"id": 1, "state": "claimed", "line": 2, "values": {"a": "1", "b": "2"}},
        {"id": 1, "state": "committing"},
        {"id": 2, "state": "ended", "line": 3, "values": {"a": "3", "b": "4"}, "result": {"status": "done"}},
    ]
    (path := folder / "record.jsonl").write_bytes(damaged(entries, random, _lines))

    def go_on():
        with open_progress(path, [Row(line, {"a": str(line * 2 - 3), "b": "2"}) for line in (2, 3, 4)]) as progress:
            for row in progress.pending():
                progress.claim(row)

    yield go_on


def task_files(random, folder):
    task = {
        "name": "a",
        "instruction": "Write {city}",
        "program": "editor",
        "vary": {"city": ["Oslo"]},
        "files": {"a.txt": "x", "b.xlsx": [["a", 1]]},
        "goal": {"files": {"a.txt": "{city}"}, "cells": {"b.xlsx": {"A1": 2}}, "gone": ["c.txt"]},
        "solution": [[click([1, 2]), done()]],
    }
    (path := folder / "tasks.yaml").write_bytes(damaged({"version": 1, "tasks": [task]}, random, yaml.dump))
    yield lambda: read_task_file(path)


def saved_settings(random, folder):
    values = {"model": "compatible:a", "base_url": "127.0.0.1:9", "ground_model": "b", "forbid": ["pay"]}
    values |= {"run_folder": "runs", "max_steps": 3, "desktop": "vnc://127.0.0.1:9", "fallback": ["ollama:c"]}
    (path := folder / "settings.json").write_bytes(damaged({"format_version": 1, "settings": values}, random))
    with patch.object(saved, "path_of", lambda kind: path):
        yield Settings.load
        yield lambda: Settings.load(model="ollama:b", ground_model="c", forbid=["send"])


def run_folders(random, folder):
    screen, runs = page(), folder / "runs"
    if not (folder / "whole").exists():
        steps = [(screen, write("Al", target=1), {}), (screen, click(2), {})]
        whole = write_run(folder, "Enter Al", steps).rename(folder / "whole")
        shutil.copy(whole / "screenshot_1.png", whole / "final.png")
        intent = {"step": 3, "event": "intent", "index": 0, "action": click(2), "point": [1, 2]}
        effect = intent | {"event": "effect", "action": "click", "result": "sent"}
        (whole / "journal.jsonl").write_text(_lines([intent, effect]))
    for old in (runs, folder / "sets"):
        shutil.rmtree(old, ignore_errors=True)
    run = shutil.copytree(folder / "whole", runs / "one")
    path = run / random.choice(["run.json", "trajectory.json"] * 3 + ["journal.jsonl", "plan.json", "screenshot_1.png"])
    if path.suffix == ".png":
        path.write_bytes(garbled(path.read_bytes(), random))
    elif path.name in ("run.json", "plan.json"):
        path.write_bytes(damaged(json.loads(path.read_bytes()), random))
    else:
        path.write_bytes(damaged([*map(json.loads, path.read_bytes().splitlines())], random, _lines))

    async def parse(pixels):
        return screen

    def learn_it():
        with patch.object(wiring, "make_parser", lambda settings: SimpleNamespace(parse=parse)):
            asyncio.run(learn(run, Settings()))

    def resume():
        unfinished = read_run(run).model_copy(update={"outcome": None})
        RunWriter.reopen(unfinished, settings_to_resume(unfinished, {}))

    yield lambda: collect_stats(runs).model_dump_json()
    yield lambda: list_runs(runs, "a")
    yield lambda: (OpenRun(runs, "one").plan_at(2), OpenRun(runs, "one").step(1).recount())
    yield lambda: export([run], folder / "sets", Choices(), lambda pixels: screen)
    yield learn_it
    yield resume


READERS = (vnc_servers, replies, tool_calls, routines, rows, row_records, task_files, saved_settings, run_folders)


def faults(reader, random, folder):
    """Of one damaged input."""
    for read in reader(random, folder):
        try:
            read()
        except (OmnitoolError, UnusableReply):
            pass
        except Exception as error:
            yield error
