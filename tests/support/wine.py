"""A Windows guest as near as Linux gets: Wine on Xvnc, with the helper installed by the VM's own install.bat."""

import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from omnibox.staging import OWN_PYTHON, stage_guest
from omnitool.desktop.guest import Guest
from tests.support.x11 import Xvnc, free_port, wait_for

WINDOWS_PYTHON = Path(os.environ.get("WINDOWS_PYTHON") or Path(sys.prefix, "windows-python"))
TOKEN = "token-for-the-tests-only"


class Wine:
    def __init__(self, folder, xvnc):
        self.xvnc, self.port, self.drive = xvnc, free_port(), folder / "drive_c"
        self.url = f"http://127.0.0.1:{self.port}"
        self.guest = Guest.at(self.url, TOKEN)
        self._environment = os.environ | {
            "DISPLAY": xvnc.display,
            "LC_ALL": "C.UTF-8",
            "WINEPREFIX": str(folder),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
            "HOME": str(folder),  # Wine links Documents to the user's own
        }

    def run(self, *command):
        # Not a pipe, which the programs that it starts would hold open.
        with (self.drive.parent / "output").open("w+") as output:
            subprocess.run(
                command, env=self._environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output, timeout=120
            )
            output.seek(0)
            return output.read()

    def install_helper(self):
        self.run("wine", "wineboot", "--init")
        self.stop()  # or it would end by itself a moment later, while the helper starts
        oem = self.drive / "OEM"
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv(OWN_PYTHON, str(WINDOWS_PYTHON))
            stage_guest(oem, TOKEN, self.port, allow_code=True)
        settings = json.loads((oem / "guest.json").read_text())
        (oem / "guest.json").write_text(json.dumps(settings | {"host": "127.0.0.1"}))
        self.run("wine", "cmd", "/c", r"C:\OEM\install.bat")
        wait_for(self.listening, 60)

    def stop(self):
        self.run("wineserver", "--kill")  # of this prefix alone
        self.run("wineserver", "--wait")

    def listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    @property
    def folder(self):
        (user,) = (path for path in (self.drive / "users").iterdir() if path.name != "Public")
        return user / "Documents" / "omnitool"


@contextmanager
def windows_guest():
    if not shutil.which("wine"):
        pytest.skip("Wine is not installed: apt-get install wine wine64")
    if not (WINDOWS_PYTHON / "pythonw.exe").exists():
        pytest.skip(f"There is no Windows Python in {WINDOWS_PYTHON}; docs/guest-helper.md says how to get one")
    # A prefix is most of a gigabyte, which takes a disk many seconds.
    memory = "/dev/shm" if shutil.disk_usage("/dev/shm").free > 3 * 2**30 else None
    with TemporaryDirectory(dir=memory) as folder, Xvnc(size="1024x768") as xvnc:
        xvnc.launch("openbox", "--sm-disable")
        wine = Wine(Path(folder), xvnc)
        try:
            wine.install_helper()
            yield wine
        finally:
            wine.stop()
