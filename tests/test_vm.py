"""Every verb of manage_vm.sh, on real QEMU behind a stand-in `docker`."""

import asyncio
import json
import os
import socket
import subprocess
from pathlib import Path

import psutil
import pytest

import omnitool
from omnibox import docker
from omnibox.instance import Instance, Record, root
from omnibox.manager import READY
from omnibox.spec import Credentials, Spec
from omnibox.staging import GUEST_PORT
from omnitool import wiring
from omnitool.desktop.guest import Guest
from tests.support.commands import assert_refused
from tests.support.docker_stand_in import resolve
from tests.support.model_server import act
from tests.support.vm_host import host as host
from tests.support.vm_host import note_on_disk
from tests.support.x11 import wait_for

REPOSITORY = Path(__file__).parents[1]


@pytest.fixture
def helper_display(xvnc, monkeypatch):
    monkeypatch.setenv("STAND_IN_DISPLAY", xvnc.display)


def type_into(host, text, name="default"):
    result = host.run("do", "--desktop", f"omnibox:{name}", {"action": "type", "text": text})
    assert result.returncode == 0, result.stderr
    wait_for(lambda: host.typed(name) == text)


def test_the_life_of_a_vm(helper_display, host):
    created = host.vm("create", "--memory", "8G")
    assert created.endswith(f"{READY}\n")
    assert docker.IMAGE in created
    assert host.status()["default"]["state"] == "ready"
    type_into(host, "A_b")

    # The note is on the disk only if the guest was shut down by its power button.
    saved = host.vm("snapshot", "first")
    assert saved.endswith(f"{READY}\n")
    assert "Warning" not in saved
    assert note_on_disk() == "A_b"
    type_into(host, "2")

    host.vm("clone", "twin")
    assert host.vm("start", "--name", "twin").endswith(f"{READY}\n")
    both = host.status()
    assert [facts["state"] for facts in both.values()] == ["ready", "ready"]
    assert len({facts[part] for facts in both.values() for part in ("viewer", "vnc", "helper")}) == 6
    assert (both["twin"]["memory"], both["twin"]["snapshots"], both["default"]["snapshots"]) == ("8G", [], ["first"])
    assert (Instance("twin").oem / "guest.json").stat().st_mode & 0o077 == 0
    type_into(host, "t", "twin")

    assert host.vm("restore", "first").endswith(f"{READY}\n")
    assert note_on_disk() == "A_b"
    assert_refused(host.run("vm", "start", "--cores", "4"), 2, "omnitool vm stop")
    assert wiring.choose_desktop(omnitool.Settings()).desktop == "omnibox"
    assert "has stopped" in host.vm("stop")
    assert "was not running" in host.vm("stop")
    assert_refused(host.run("look", "--desktop", "omnibox"), 4, "omnitool vm start")
    assert wiring.choose_desktop(omnitool.Settings()).desktop == "omnibox:twin"

    host.vm("delete", "--name", "twin")
    assert note_on_disk("twin") == "A_b2t"
    assert host.status()["twin"]["state"] == "no container"
    assert wiring.choose_desktop(omnitool.Settings()).desktop == "sandbox"
    assert "keeps its disk" in host.vm("create", "--name", "twin")
    assert note_on_disk("twin") == "A_b2t"
    host.vm("delete", "--name", "twin", "--purge")
    assert [path.name for path in root().iterdir() if path.is_dir()] == ["default"]


@pytest.mark.anyio
async def test_a_vm_is_closed_without_its_credentials(helper_display, host):
    printed = await asyncio.to_thread(host.vm, "create")
    record = Instance().load()

    with pytest.raises(omnitool.OmnitoolError, match="password"):
        async with wiring.open_desktop(omnitool.Settings(desktop=record.vnc_url)):
            pass
    assert websocket_security_types(record.spec.viewer_port) == [2]  # a password, and nothing else
    assert not await Guest.at(record.helper_url, "not-the-token").alive()

    # With them, it is also a plain VNC desktop with a helper.
    secrets = {"vnc_password": record.credentials.vnc, "guest_token": record.credentials.helper}
    plain = omnitool.Settings(desktop=record.vnc_url, guest_url=record.helper_url, **secrets)
    for settings in (plain, omnitool.Settings(desktop="omnibox")):
        async with wiring.open_desktop(settings) as desktop:
            assert "code" not in (await desktop.guest.about()).abilities

    container = psutil.Process(int((host.folder / "containers/omnibox-default/pid").read_text()))
    command_lines = " ".join(word for process in container.children() for word in process.cmdline())
    assert "qemu-system" in command_lines
    public = printed + await asyncio.to_thread(host.vm, "status") + host.calls + command_lines
    shown = await asyncio.to_thread(host.vm, "status", "--passwords")
    for secret in record.credentials.model_dump().values():
        assert secret not in public
        assert secret in shown
        holders = [path for path in root().rglob("*") if path.is_file() and secret.encode() in path.read_bytes()]
        assert {path.stat().st_mode & 0o077 for path in [root(), *holders]} == {0}


def websocket_security_types(port):
    """What a browser is offered when it connects."""
    with socket.create_connection(("127.0.0.1", port), timeout=10) as link, link.makefile("rb") as reader:
        link.sendall(
            b"GET / HTTP/1.1\r\nHost: 127.0.0.1\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
            b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"
        )
        assert b" 101 " in reader.readline()
        while reader.readline().strip():
            pass
        version = reader.read(14)[2:]
        link.sendall(b"\x82\x8c\0\0\0\0" + version)
        return list(reader.read(reader.read(2)[1])[1:])


def test_a_screen_with_no_password_is_shut_down(host):
    host.set_faults(ignores_arguments=True, no_helper=True)
    assert_refused(host.run("vm", "create"), 4, "took no password")
    assert host.status()["default"]["state"] == "stopped"


def test_a_vm_with_no_helper_works_on_pixels(host, model):
    host.set_faults(no_helper=True, ignores_power_button=True)
    result = host.run("vm", "create", "--timeout", "2", "--keyboard", "de")
    assert_refused(result, 4, "works without the helper")
    assert "Windows is installing" in result.stdout
    assert host.status()["default"]["state"] == "running, no helper"
    assert_refused(host.run("vm", "snapshot"), 4, "not installed yet")

    # With no --desktop the run takes the VM, and types for its layout: the guest's BIOS reads a German y as z.
    model.replies = [act({"action": "type", "text": "y"}), act({"action": "done", "answer": "typed"})]
    result = host.run("run", "Type y", "--json", *model.flags)
    assert result.returncode == 0, result.stderr
    assert host.typed() == "z"
    recorded = json.loads(Path(json.loads(result.stdout)["folder"], "run.json").read_text())
    assert recorded["settings"]["desktop"] == "omnibox"

    assert "its power was cut" in host.vm("stop")
    assert note_on_disk() == ""


def test_a_start_that_fails_or_stalls_says_where(host):
    host.set_faults(crash="Failed to download Windows 11!")
    assert_refused(host.run("vm", "create"), 4, "ERROR: Failed to download Windows 11")
    host.set_faults(stuck=True)
    result = host.run("vm", "start", "--timeout", "1")
    assert_refused(result, 4, "no screen after 1 s (Preparing: Downloading Windows 11...)")
    assert "] Preparing: Downloading Windows 11...\n" in result.stdout


def test_docker_compose_accepts_the_compose_files(tmp_path):
    iso = tmp_path / "my $HOME: 'Win' 11.iso"
    iso.touch()
    choices = {"memory": "8G", "cores": 4, "disk": "100", "resolution": "1920x1080", "keyboard": "uk", "iso": iso}
    record = Record(spec=Spec().changed(choices), credentials=Credentials())
    Instance("a").folder.mkdir(parents=True)
    arguments, environment = docker.compose_command(Instance("a"), record)
    service = resolve(arguments[1:], os.environ | environment)

    assert service["image"] == "dockurr/windows:6.05"
    assert (service.get("privileged"), service.get("network_mode"), service["cap_add"]) == (None, None, ["NET_ADMIN"])
    assert service["ports"] == {8006: ("127.0.0.1", 8006), 5900: ("127.0.0.1", 8007), GUEST_PORT: ("127.0.0.1", 8008)}
    assert service["volumes"]["/custom.iso"] == str(iso)
    assert service["volumes"]["/storage"] == str(Instance("a").storage)
    expected = {"RAM_SIZE": "8G", "CPU_CORES": "4", "DISK_SIZE": "100G", "WIDTH": "1920", "HEIGHT": "1080"}
    expected |= {"KEYBOARD": "en-GB", "PROTECT": "Y", "SAMBA": "N", "PASSWORD": record.credentials.windows}
    assert expected.items() <= service["environment"].items()


def test_the_script_works_from_anywhere(tmp_path):
    scripts = [REPOSITORY / "manage_vm.sh", REPOSITORY / "omnibox" / "manage_vm.sh"]
    subprocess.run(["shellcheck", *scripts], check=True)
    (tmp_path / "link").symlink_to(scripts[0])
    assert "There is no VM" in subprocess.check_output(["./link", "status"], text=True)
    result = subprocess.run([scripts[1], "create", "--iso", "no such.iso"], capture_output=True, text=True)
    assert_refused(result, 2, f"{tmp_path}/no such.iso is missing")
