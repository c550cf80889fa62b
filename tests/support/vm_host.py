"""A machine for the VM manager to run on: the stand-in `docker`, with KVM, memory and disk as a test wants them."""

import json
import os
import shutil
import socket
import sys
from contextlib import ExitStack, suppress
from subprocess import CompletedProcess
from types import SimpleNamespace

import pytest

from omnibox import preflight, waiting
from omnibox.instance import Instance
from omnibox.spec import GB
from omnibox.staging import OWN_PYTHON
from omnitool.cli import main
from tests.support import docker_stand_in
from tests.support.x11 import free_port


class Host:
    """Commands run in this process, since the machine's facts are patched in it."""

    def __init__(self, folder, monkeypatch, capsys):
        self.folder, self._monkeypatch, self._capsys = folder, monkeypatch, capsys
        (folder / "python").mkdir(parents=True)
        (folder / "python" / "pythonw.exe").touch()  # in place of a download
        (folder / "docker").write_text(f'#!/bin/sh\nexec "{sys.executable}" -I "{docker_stand_in.__file__}" "$@"\n')
        (folder / "docker").chmod(0o755)
        (folder / "calls").touch()
        monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
        monkeypatch.setenv("STAND_IN_DOCKER", str(folder))
        monkeypatch.setenv(OWN_PYTHON, str(folder / "python"))
        monkeypatch.delenv("DOCKER_HOST", raising=False)
        for name in ("KVM", "TUN", "MEMINFO"):
            (folder / name).touch()
            monkeypatch.setattr(preflight, name, folder / name)
        monkeypatch.setattr(preflight, "FIRST_PORT", _free_ports())
        for name in ("INSTALL_TIMEOUT_S", "BOOT_TIMEOUT_S"):
            monkeypatch.setattr(waiting, name, 30)
        self.set_faults()
        self.set_memory(32)
        self.set_free_disk(100)

    def set_faults(self, **faults):
        (self.folder / "faults.json").write_text(json.dumps(faults))

    def set_memory(self, gigabytes):
        (self.folder / "MEMINFO").write_text(f"MemTotal: 99999999 kB\nMemAvailable:   {gigabytes * 2**20} kB\n")

    def set_free_disk(self, gigabytes):
        self._monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=gigabytes * GB))

    @property
    def calls(self):
        return (self.folder / "calls").read_text()

    def typed(self, name="default"):
        return (self.folder / "containers" / f"omnibox-{name}" / "typed").read_text().removeprefix(">")

    def run(self, *arguments):
        with pytest.raises(SystemExit) as ending:
            main([json.dumps(word) if isinstance(word, dict) else str(word) for word in arguments])
        return CompletedProcess(arguments, ending.value.code or 0, *self._capsys.readouterr())

    def vm(self, *arguments):
        """Run a verb that has to work, and return what it printed."""
        result = self.run("vm", *arguments)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def status(self, *arguments):
        return {facts["name"]: facts for facts in json.loads(self.vm("status", "--json", *arguments))}

    def close(self):
        for container in self.folder.glob("containers/*"):
            docker_stand_in.stop(container)


def note_on_disk(name="default"):
    with (Instance(name).storage / "data.img").open("rb") as disk:
        return disk.read(1024)[docker_stand_in.NOTE_AT :].rstrip(b"\0").decode()


def _free_ports():
    """Below the range that outgoing connections use, so that they stay free."""
    while True:
        first = 10000 + free_port() % 2000 * 10
        with suppress(OSError), ExitStack() as stack:
            for port in range(first, first + 3):
                stack.enter_context(socket.create_server(("127.0.0.1", port)))
            return first


@pytest.fixture
def host(tmp_path, monkeypatch, capsys):
    machine = Host(tmp_path / "host", monkeypatch, capsys)
    yield machine
    machine.close()
