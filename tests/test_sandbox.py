"""The sandbox's limits, tried from inside it against files and servers that the tests set up."""

import asyncio
import json
import os
import socket
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from omnitool import Settings, wiring
from omnitool.desktop.sandbox import homes, proxy
from omnitool.desktop.sandbox.control import Sandbox
from omnitool.desktop.sandbox.places import Places
from omnitool.errors import DesktopError, InputError
from tests.support.commands import OMNITOOL, alive, assert_refused, cli, sandbox_processes
from tests.support.model_server import click, expect, key, write
from tests.support.x11 import Xvnc, wait_for

pytestmark = pytest.mark.anyio

PROBE = """
import glob, json, os, socket, sys, urllib.request
secret_file, port, abstract, host_socket = sys.argv[1:]

def works(attempt):
    try:
        attempt()
    except OSError:
        return False
    return True

def connect(family, address):
    return works(lambda: socket.socket(family).connect(address))

def environment(path):
    try:
        return open(path).read()
    except OSError:
        return ""

print(json.dumps({
    "file": os.path.exists(secret_file),
    "shadow": os.path.exists("/etc/shadow"),
    "environment": any("hunter2" in environment(path) for path in glob.glob("/proc/*/environ")),
    "loopback": connect(socket.AF_INET, ("127.0.0.1", int(port))),
    "by proxy": works(lambda: urllib.request.urlopen(f"http://localhost:{port}/", timeout=5)),
    "abstract": connect(socket.AF_UNIX, "\\0" + abstract),
    "display": connect(socket.AF_UNIX, host_socket) or connect(socket.AF_UNIX, "\\0" + host_socket),
    "system": works(lambda: open("/usr/written", "w")) or works(lambda: open("/run/omnitool/keep", "w")),
    "home": works(lambda: open(os.path.expanduser("~/written"), "w")),
}), file=open("report.part", "w"))
os.rename("report.part", "report.json")
"""


@pytest.fixture
def site(tmp_path):
    (tmp_path / "index.html").write_text("<h1>Greetings from outside</h1>")
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    yield server.server_port
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("internet", [False, True])
async def test_a_program_inside_reaches_nothing_of_the_users(sandbox, xvnc, site, tmp_path, monkeypatch, internet):
    monkeypatch.setenv("USERS_SECRET", "hunter2")
    secret = tmp_path / "secret.txt"
    secret.write_text("private")
    home = sandbox.places.home
    (home / ".config/openbox").mkdir(parents=True)
    (home / "probe.py").write_text(PROBE)
    abstract = f"omnitool-test-{os.getpid()}"
    # The sandbox's own display is :0, so the user's has to be another.
    with Xvnc() as display, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"\0{abstract}")
        listener.listen()
        probe = f"python3 probe.py {secret} {site} {abstract} /tmp/.X11-unix/X{display.display[1:]}"
        (home / ".config/openbox/rc.xml").write_text(
            '<openbox_config xmlns="http://openbox.org/3.4/rc"><keyboard><keybind key="F9">'
            f'<action name="Execute"><command>{probe}</command></action></keybind></keyboard></openbox_config>'
        )
        async with Sandbox(internet).open() as desktop, asyncio.timeout(20):
            await desktop.press(("f9",))
            while not (home / "report.json").exists():
                await asyncio.sleep(0.02)
            processes = sandbox_processes(sandbox.places)

    report = json.loads((home / "report.json").read_text())
    assert [name for name, reached in report.items() if reached] == ["home"]
    assert sandbox.places.root.stat().st_mode & 0o077 == 0
    assert not alive(processes)


async def test_it_runs_until_its_last_user_leaves(sandbox):
    first = Sandbox().open()
    await first.__aenter__()
    async with Sandbox().open() as desktop:
        await first.__aexit__(None, None, None)
        await desktop.sync()
        with pytest.raises(InputError, match="without internet"):
            await Sandbox(internet=True).start()
    assert not sandbox.running


async def test_clones_run_side_by_side_and_leave_nothing(sandbox, tmp_path):
    home = sandbox.places.home
    (home / "locked").mkdir(parents=True)
    (home / "locked/note.txt").write_text("original")
    (home / "locked").chmod(0o500)
    (home / "link").symlink_to(tmp_path)
    async with wiring.throwaway_sandbox(Settings(), home) as one, wiring.throwaway_sandbox(Settings()) as other:
        clone, empty = wiring.sandbox(one).places, wiring.sandbox(other).places
        with wiring.hold_desktop(one), wiring.hold_desktop(other):
            async with wiring.open_desktop(one), wiring.open_desktop(other):
                processes = sandbox_processes(clone) + sandbox_processes(empty)
        assert (clone.home / "locked/note.txt").read_text() == "original"
        assert (clone.home / "link").is_symlink()
        assert not (empty.home / "locked").exists()
        (clone.home / "locked/note.txt").write_text("changed")
    assert (home / "locked/note.txt").read_text() == "original"
    assert not alive(processes)
    assert Places.all() == [sandbox.places]
    assert not list(tmp_path.rglob("*tmp-*"))


OWNER = """
import asyncio
from omnitool import Settings, wiring

async def main():
    async with wiring.throwaway_sandbox(Settings()) as own, wiring.open_desktop(own):
        print(flush=True)
        await asyncio.Event().wait()

asyncio.run(main())
"""


def test_a_throwaway_goes_when_its_owner_is_killed():
    with subprocess.Popen([sys.executable, "-c", OWNER], stdout=subprocess.PIPE) as owner:
        owner.stdout.readline()
        (places,) = Places.all()
        processes = sandbox_processes(places)
        owner.kill()
    wait_for(lambda: not alive(processes) and not places.root.exists())


@pytest.mark.parametrize(
    ("left", "kept"),
    [(["home", "home.partial"], "home"), (["home", "home.new"], "home.new"), (["home.old", "home.new"], "home.new")],
)
def test_a_reset_that_was_cut_off_leaves_one_whole_home(tmp_path, left, kept):
    for name in left:
        (tmp_path / "box" / name).mkdir(parents=True)
        (tmp_path / "box" / name / "was").write_text(name)
    homes.recover(tmp_path / "box/home")
    assert [path.name for path in (tmp_path / "box").iterdir()] == ["home"]
    assert (tmp_path / "box/home/was").read_text() == kept


def test_a_sandbox_is_cloned_reset_and_erased_by_name(sandbox):
    sandbox.places.home.mkdir(parents=True)
    (sandbox.places.home / "note.txt").write_text("mine")
    twin = Places.named("twin")
    assert cli("sandbox", "install", str(sandbox.places.home), "--start", "less note.txt").returncode == 0
    assert cli("sandbox", "clone", "twin").returncode == 0
    assert (twin.kit / "note.txt").exists() and "less note.txt" in (twin.kit / "start.sh").read_text()
    assert_refused(cli("sandbox", "clone", "twin"), 2, "exists")
    assert_refused(cli("sandbox", "reset"), 2, "--yes")
    assert cli("sandbox", "reset", "--yes").returncode == 0
    assert (list(sandbox.places.home.iterdir()), (twin.home / "note.txt").read_text()) == ([], "mine")
    assert "sandbox:twin" in cli("sandbox", "list").stdout
    assert cli("sandbox", "erase", "--desktop", "sandbox:twin", "--yes").returncode == 0
    assert Places.all() == [sandbox.places]


def test_a_sandboxs_name_is_no_path():
    assert Settings(desktop="Sandbox:Work").desktop == "sandbox:work"
    with pytest.raises(InputError, match="cannot name a sandbox"):
        Settings.load(desktop="sandbox:../work")


async def test_a_link_in_place_of_the_socket_is_not_followed(sandbox, tmp_path):
    await sandbox.start()
    with socket.socket(socket.AF_UNIX) as decoy:
        decoy.bind("decoy")
        decoy.listen()
        decoy.setblocking(False)
        sandbox.places.vnc_socket.unlink()
        sandbox.places.vnc_socket.symlink_to(tmp_path / "decoy")
        with pytest.raises(DesktopError):
            await sandbox.start()
        with pytest.raises(BlockingIOError):
            decoy.accept()


def test_it_does_not_start_where_it_cannot_be_confined(sandbox):
    no_namespaces = ["bwrap", "--dev-bind", "/", "/", "--unshare-user", "--disable-userns"]
    result = subprocess.run([*no_namespaces, *OMNITOOL, "sandbox", "start"], capture_output=True, text=True)
    assert_refused(result, 4, "cannot be confined")
    assert not sandbox.running


@pytest.mark.parametrize(
    "address", ["127.0.0.1", "::1", "0.0.0.0", "::ffff:127.0.0.1", "10.1.2.3", "192.168.1.1", "fe80::1"]
)
def test_the_proxy_counts_no_local_address_as_public(address):
    assert not proxy.is_public(address)


@pytest.mark.parametrize("tunnel", [False, True])
async def test_the_proxy_carries_requests_to_addresses_that_it_allows(site, tunnel):
    """The test's own server stands in for the internet."""
    handler = partial(proxy.serve_client, allowed=lambda host: host == "127.0.0.1")
    async with await asyncio.start_server(handler, "127.0.0.1", 0) as server:
        reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
        if tunnel:
            writer.write(f"CONNECT 127.0.0.1:{site} HTTP/1.1\r\n\r\nGET / HTTP/1.0\r\n\r\n".encode())
        else:
            writer.write(f"GET http://127.0.0.1:{site}/ HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n".encode())
        assert b"Greetings from outside" in await reader.read()
        writer.close()


@pytest.mark.skipif(not Path("/usr/bin/chromium").exists(), reason="the sandbox has no browser on this system")
def test_the_browser_runs_inside(sandbox):
    sandbox.places.home.mkdir(parents=True)
    (sandbox.places.home / "page.html").write_text("<h1>Greetings from inside</h1>")
    opening = [click("Browser"), expect("about:blank", seconds=30), key("ctrl+l")]
    result = cli("do", *opening, write("/home/user/page.html\n"), expect("Greetings from inside", seconds=20))
    assert result.returncode == 0, result.stderr
