"""The guest helper in the sandbox, and what the executor makes of it."""

import asyncio
import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from time import monotonic

import pytest

import omnibox.guest
import omnitool
from omnitool import wiring
from omnitool.actions import Open, Switch, Type
from omnitool.desktop.guest import MAX_FILE_BYTES, Guest
from omnitool.desktop.sandbox.control import Sandbox
from omnitool.desktop.sandbox.places import Places
from omnitool.errors import DesktopError, InputError, Surprise
from omnitool.executor.executor import Executor
from omnitool.settings import Settings, tuned
from tests.support.commands import alive, sandbox_processes
from tests.support.model_server import act, click, done, write
from tests.support.x11 import free_port, wait_for

pytestmark = pytest.mark.anyio

TOKEN = "token-for-the-tests-only"
HELPER = [sys.executable, "-I", "-S", "-B", str(Path(omnibox.guest.__file__).with_name("__main__.py"))]

# GTK through ctypes, since the sandbox has GTK but may lack its Python bindings.
LOGIN_FORM = """
import ctypes
gtk = ctypes.CDLL("libgtk-3.so.0")
def call(name, *arguments):
    function = getattr(gtk, "gtk_" + name)
    function.restype = ctypes.c_void_p
    return ctypes.c_void_p(function(*arguments))
call("init", None, None)
window, rows = call("window_new", 0), call("box_new", 1, 8)
call("window_set_title", window, b"Sign in")
for text, shown in ((b"ada", 1), (b"hunter2", 0)):
    entry = call("entry_new")
    call("entry_set_text", entry, text)
    call("entry_set_visibility", entry, shown)
    call("container_add", rows, entry)
call("container_add", window, rows)
call("widget_show_all", window)
call("container_add", rows, call("button_new_with_label", b"Hidden"))
call("main")
"""


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    box = Sandbox(places=Places(tmp_path_factory.mktemp("sandbox")), allow_code=True)
    asyncio.run(box.start())
    yield box
    processes = sandbox_processes(box.places)
    asyncio.run(box.stop())
    assert not alive(processes)


@pytest.fixture
async def desktop(box):
    async with box.open() as opened:
        await until(opened.guest.alive)
        yield opened


@pytest.fixture
def executor(desktop, parser_url):
    return Executor(desktop, wiring.make_parser(Settings.load(parser_url=parser_url)))


@pytest.fixture
def plain_helper(xvnc, tmp_path):
    """On a port, with the settings that a VM's has by default."""
    port = free_port()
    Path("guest.json").write_text(json.dumps({"token": TOKEN, "port": port, "folder": str(tmp_path / "shared")}))
    return lambda: xvnc.launch(*HELPER, "guest.json"), f"http://127.0.0.1:{port}"


async def until(read, holds=bool):
    async with asyncio.timeout(20):
        while not holds(value := await read()):
            await asyncio.sleep(0.05)
    return value


async def results(executor, *actions):
    return [effect async for effect in executor.run(actions)]


async def test_a_document_is_opened_typed_into_and_fetched(desktop, executor):
    guest = desktop.guest
    text = 'O\'Brien "Zoë" 東京 🙂 <a|b>\n\tабвгдежзийклмнопрстуфхцчш'  # more than there are spare keys
    await guest.put_file("notes/a b.txt", b"")
    (opened,) = await results(executor, Open(name="notes/a b.txt"))
    assert opened.changed and not opened.surprise
    await desktop.press(("capslock",))
    await desktop.sync()
    await guest.type(text)
    await desktop.press(("capslock",))
    await desktop.press(("ctrl", "s"))
    assert await until(lambda: guest.get_file("notes/a b.txt")) == text.encode()
    assert (await guest.files())["notes/a b.txt"] == len(text.encode())
    await guest.set_clipboard(text)
    assert await guest.clipboard() == text


async def test_switch_brings_a_window_back_and_the_tree_names_its_fields(desktop, executor, box):
    await desktop.guest.put_file("switch.txt", b"")
    effects = await results(executor, Open(name="switch.txt"), Open(name="calc"), Switch(title="SWITCH.TXT"))
    assert [effect.surprise for effect in effects] == [False] * 3
    assert effects[1].action == 'open "Calculator"'
    await results(executor, Type(text="here"))
    before = desktop.view.frame()
    await desktop.press(("ctrl", "shift", "s"))
    await desktop.view.settle(before, 10, 0.3)

    sight = await until(executor.look, lambda sight: any(element.label for element in sight.screen.elements))
    assert ("field", "Name:", "switch.txt") in [(e.role, e.label, e.value) for e in sight.screen.elements]
    await results(executor, Type(target="Name", text="copy.txt", overwrite=True, enter=True))
    copy = box.places.home / "Documents/copy.txt"
    assert wait_for(lambda: copy.exists() and copy.read_text()) == "here"

    (missing,) = await results(executor, Switch(title="Nothing of the kind"), Type(text="astray"))
    assert missing.surprise and '"galculator"' in missing.result


async def test_the_tree_has_no_password_and_a_hung_one_leaves_the_pixels(desktop, executor, box):
    guest = desktop.guest
    await guest.put_file("login.py", LOGIN_FORM.encode())
    await guest.run_code("import subprocess; subprocess.Popen(['python3', 'login.py'])")
    nodes = await until(lambda: guest.tree(10), lambda nodes: "ada" in [node.value for node in nodes])
    assert [(node.role, node.value) for node in nodes] == [("field", "ada"), ("field", "")]

    await executor.look()
    (form,) = (process for process in alive(sandbox_processes(box.places)) if "login.py" in process.cmdline())
    os.kill(form.pid, signal.SIGSTOP)
    try:
        with pytest.raises(Surprise, match=r"did not answer within 0\.3 s"):
            await guest.tree(0.3)
        first, second = await executor.eyes.look(), await executor.eyes.look()
        assert "Editor" in [element.text for element in first.screen.elements]
        assert max(first.parse_seconds - 0.5, second.parse_seconds) < tuned.value("tree_wait_s")
        assert second.helper and await guest.alive()
    finally:
        os.kill(form.pid, signal.SIGCONT)
    assert await guest.tree(10) == nodes


async def test_files_stay_within_the_folder_and_the_limit(desktop, box):
    guest, home = desktop.guest, box.places.home
    (home / "private.txt").write_text("private")
    (home / "Documents/link").symlink_to("/home/user")
    for path in ("../private.txt", "/home/user/private.txt", "link/private.txt", "a/../../private.txt", ".hidden", ""):
        with pytest.raises(Surprise, match=r"not a plain path|leads out"):
            await guest.get_file(path)
        with pytest.raises(Surprise, match=r"not a plain path|leads out"):
            await guest.put_file(path, b"changed")
    assert (home / "private.txt").read_text() == "private"
    with (home / "Documents/large").open("wb") as large:
        large.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(Surprise, match="over the limit"):
        await guest.get_file("large")
    with pytest.raises(Surprise, match="over the limit"):
        await guest.put_file("large", bytes(MAX_FILE_BYTES + 1))


async def test_open_runs_no_command(desktop, box):
    await desktop.guest.put_file("run.sh", b"#!/bin/sh\ntouch /home/user/ran\n")
    for name in ("run.sh", "sh", "/bin/sh", "touch /home/user/ran", "Editor; touch ran", "$(touch ran)", "mousepad -h"):
        with pytest.raises(Surprise, match=r"not opened|no program"):
            await desktop.guest.open(name)
    assert not (box.places.home / "ran").exists()


async def test_code_is_confined_and_ended_with_its_children(desktop, box, tmp_path):
    finished = await desktop.guest.run_code(f"import os; print(os.path.exists({str(tmp_path)!r}), os.getuid())")
    assert (finished.exit_code, finished.output) == (0, "False 1000\n")
    finished = await desktop.guest.run_code("import os; print('begun'); os.system('sleep 987')", seconds=1)
    assert (finished.exit_code, finished.output) == (None, "begun\n")
    wait_for(lambda: "sleep" not in [process.name() for process in alive(sandbox_processes(box.places))])


async def test_the_sandbox_runs_no_code_unless_asked(sandbox):
    async with sandbox.open() as desktop:
        await until(desktop.guest.alive)
        with pytest.raises(Surprise, match="code is off"):
            await desktop.guest.run_code("print(1)")
        with pytest.raises(InputError, match="code turned off"):
            await Sandbox(allow_code=True).start()


async def test_the_token_is_needed_and_bad_requests_are_named(plain_helper):
    start, url = plain_helper
    guest = Guest.at(url, TOKEN)
    assert not await guest.alive()
    start()
    await until(guest.alive)
    assert "code" not in (await guest.about()).abilities
    for token in ("", TOKEN[:-1], TOKEN + "x"):
        with pytest.raises(DesktopError, match="refused the token"):
            await Guest.at(url, token).files()
    with pytest.raises(Surprise, match=r"U\+001B cannot be typed"):
        await guest.type("a\x1b")
    with pytest.raises(DesktopError, match=r"400.*title must be text"):
        await guest.switch(7)


def test_it_does_not_start_without_a_token():
    Path("guest.json").write_text(json.dumps({"token": "", "port": 0}))
    result = subprocess.run([*HELPER, "guest.json"], capture_output=True, text=True, timeout=20)
    assert result.returncode == 1 and 'needs a "token"' in result.stderr


@pytest.mark.parametrize(
    "answer", [None, b"", b"RFB 003.008\r\n\r\n", b"HTTP/1.0 200 OK\r\nContent-Length: 99999999999\r\n\r\n"]
)
async def test_a_port_that_is_not_a_helper_is_not_alive(answer):
    async def serve(reader, writer):
        await reader.read() if answer is None else writer.write(answer)
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        began = monotonic()
        assert not await Guest.at(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", TOKEN).alive()
        assert monotonic() - began < 1.5


def test_a_run_works_on_pixels_until_the_helper_comes(form, plain_helper, model, parser_url):
    start, url = plain_helper

    def start_helper(prompt):
        start()
        wait_for(lambda: asyncio.run(Guest.at(url, TOKEN).alive()))
        return act(click(list(form.PAD)))

    model.replies = [act({"action": "open", "name": "Editor"}, write("astray")), start_helper, act(done())]
    settings = {"desktop": form.url, "guest_url": url, "guest_token": TOKEN, "parser_url": parser_url}
    run = omnitool.run("Click", **settings, **model.settings)

    assert run.outcome == "done"
    assert "needs the guest helper" in run.steps[0].effects[0].result
    assert run.steps[1].completed and form.events
    assert ['"action": "switch"' in json.dumps(request).replace("\\", "") for request in model.requests] == [
        False,
        False,
        True,
    ]
