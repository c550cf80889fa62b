"""Fills the folder that becomes C:\\OEM, from which Windows installs the guest helper at its first logon."""

import hashlib
import json
import os
import shutil
import zipfile
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import requests
from platformdirs import user_cache_path

from omnitool.errors import DesktopError, InputError, StorageError

GUEST_PORT = 5055
OWN_PYTHON = "OMNITOOL_GUEST_PYTHON"
"""Names a folder with a Windows Python, to be staged in place of the download."""

_HELPER = Path(__file__).with_name("guest")
_MAX_DOWNLOAD_BYTES = 64 * 2**20


@dataclass(frozen=True)
class Archive:
    url: str
    sha256: str


PYTHON = Archive(
    "https://www.python.org/ftp/python/3.12.10/python-3.12.10-embed-amd64.zip",
    "4acbed6dd1c744b0376e3b1cf57ce906f9dc9e95e68824584c8099a63025a3c3",
)

# The Run key starts the helper in the user's own session. A service could neither type nor see a window.
_INSTALL = r"""@echo off
rem Runs once, at the first logon: lets the guest helper be reached, and starts it now and at every logon.
netsh advfirewall firewall add rule name="omnitool guest helper" dir=in action=allow protocol=TCP localport={port}
reg add HKCU\Software\Microsoft\Windows\CurrentVersion\Run /v omnitool /f /d "{quoted}"
start "" {command}
"""
_COMMAND = r'"%~dp0python\pythonw.exe" -I "%~dp0guest\__main__.py" "%~dp0guest.json"'


def stage_guest(oem_folder: Path, token: str, port: int, allow_code: bool, python: Archive = PYTHON) -> None:
    """Write install.bat, the helper, its settings and a Python. Other files in the folder are left alone."""
    settings = {"token": token, "host": "0.0.0.0", "port": port, "allow_code": allow_code}
    script = _INSTALL.format(port=int(port), command=_COMMAND, quoted=_COMMAND.replace('"', r"\""))
    try:
        oem_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Written last, so that Windows never installs from a folder that is half filled.
        (oem_folder / "install.bat").unlink(missing_ok=True)
        _stage_python(oem_folder / "python", python)
        _copy(_HELPER, oem_folder / "guest")
        (oem_folder / "guest.json").touch(mode=0o600)
        (oem_folder / "guest.json").write_text(json.dumps(settings))
        (oem_folder / "install.bat").write_text(script, newline="\r\n")
    except OSError as error:
        raise StorageError(f"Cannot put the guest helper in {oem_folder}: {error.strerror or error}") from None


def _stage_python(folder: Path, python: Archive) -> None:
    if own := os.environ.get(OWN_PYTHON):
        if not Path(own, "pythonw.exe").is_file():
            raise InputError(f"{OWN_PYTHON} must name a folder with a Windows Python, and {own} has no pythonw.exe.")
        _copy(Path(own), folder)
        return
    with zipfile.ZipFile(BytesIO(_fetch(python))) as archive:
        shutil.rmtree(folder, ignore_errors=True)
        archive.extractall(folder)


def _copy(source: Path, target: Path) -> None:
    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(source, target, ignore=shutil.ignore_patterns("__pycache__", "*.pdb"))


def _fetch(archive: Archive) -> bytes:
    """The archive's bytes, from the cache or the network. The hash is checked every time."""
    kept = user_cache_path("omnitool") / archive.url.rpartition("/")[2]
    if kept.is_file() and hashlib.sha256(content := kept.read_bytes()).hexdigest() == archive.sha256:
        return content
    remedy = f"Save {archive.url} as {kept}, or set {OWN_PYTHON} to a folder with a Windows Python."
    content = b""
    try:
        with requests.get(archive.url, timeout=(10, 30), stream=True) as response:
            response.raise_for_status()
            for piece in response.iter_content(2**20):
                if len(content := content + piece) > _MAX_DOWNLOAD_BYTES:
                    break
    except requests.RequestException as error:
        raise DesktopError(f"Cannot download Python for the guest ({type(error).__name__}). {remedy}") from None
    if hashlib.sha256(content).hexdigest() != archive.sha256:
        raise DesktopError(f"The Python downloaded for the guest has the wrong SHA-256, and was not used. {remedy}")
    kept.parent.mkdir(parents=True, exist_ok=True)
    kept.write_bytes(content)
    return content
