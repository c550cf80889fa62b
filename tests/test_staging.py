"""Staging the guest helper. The test's own server stands in for the site that has Python."""

import hashlib
import json
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from omnibox.staging import OWN_PYTHON, Archive, stage_guest
from omnitool.errors import DesktopError, InputError

OEM = Path("oem")


@pytest.fixture
def archive(tmp_path):
    with zipfile.ZipFile("python.zip", "w") as file:
        file.writestr("pythonw.exe", "genuine")
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    digest = hashlib.sha256(Path("python.zip").read_bytes()).hexdigest()
    yield Archive(f"http://127.0.0.1:{server.server_port}/python.zip", digest)
    server.shutdown()
    server.server_close()


def test_python_is_downloaded_once_and_the_token_is_private(archive):
    stage_guest(OEM, "first", 5055, False, archive)
    Path("python.zip").unlink()
    stage_guest(OEM, "second", 5055, False, archive)
    assert (OEM / "python/pythonw.exe").read_text() == "genuine"
    settings = json.loads((OEM / "guest.json").read_text())
    assert (settings["token"], settings["allow_code"]) == ("second", False)
    assert (OEM / "guest.json").stat().st_mode & 0o077 == 0
    script = (OEM / "install.bat").read_bytes()
    assert b"localport=5055\r\n" in script and b"second" not in script


def test_a_changed_archive_is_used_neither_from_the_cache_nor_from_the_site(archive, tmp_path):
    stage_guest(Path("earlier"), "token", 5055, False, archive)
    for path in (tmp_path / "cache/omnitool/python.zip", Path("python.zip")):
        path.write_bytes(path.read_bytes().replace(b"genuine", b"changed"))
    with pytest.raises(DesktopError, match="wrong SHA-256"):
        stage_guest(OEM, "token", 5055, False, archive)
    assert not any(OEM.iterdir())


def test_a_failed_download_and_a_wrong_folder_name_the_remedy(archive, monkeypatch):
    Path("python.zip").unlink()
    with pytest.raises(DesktopError, match=f"Cannot download.*{OWN_PYTHON}"):
        stage_guest(OEM, "token", 5055, False, archive)
    monkeypatch.setenv(OWN_PYTHON, ".")
    with pytest.raises(InputError, match=r"no pythonw\.exe"):
        stage_guest(OEM, "token", 5055, False, archive)
