import asyncio
import os
import subprocess
import sys

import pytest
from hypothesis import settings
from xdist.scheduler import LoadFileScheduling

from omnitool.desktop.sandbox.control import Sandbox
from tests.support.model_server import ModelServer
from tests.support.providers import Provider
from tests.support.qemu import Qemu
from tests.support.x11 import Form, Xvnc

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")
_THE_USERS = (
    "OMNITOOL_",
    "ANTHROPIC_",
    "OPENAI_",
    "AZURE_OPENAI_",
    "GROQ_",
    "DASHSCOPE_",
    "AWS_",
    "OLLAMA_",
    "HF_TOKEN",
    "GOOGLE_",
)


def pytest_collection_modifyitems(items):
    # The longest go first, so that no worker is left with one of them at the end.
    longest = ("tests/ui/", "tests/test_routines.py", "tests/test_vm.py", "tests/test_resume.py", "tests/test_qemu.py")
    items.sort(key=lambda item: not item.nodeid.startswith(longest))


def pytest_addoption(parser):
    parser.addoption("--desktop", help="run tests/test_conformance.py against this desktop of your own")


class _ByFile(LoadFileScheduling):
    """The tests in tests/ui share one server, so they count as one file."""

    def _split_scope(self, nodeid):
        return "tests/ui" if nodeid.startswith("tests/ui/") else super()._split_scope(nodeid)


def pytest_xdist_make_scheduler(config, log):
    return _ByFile(config, log)


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    """No test sees the user's settings, keys, model servers, sandbox or runs."""
    for name in [
        name for name in os.environ if name.startswith(_THE_USERS) or name.endswith(("_API_KEY", "_BASE_URL"))
    ]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("OMNITOOL_DISCOVER", "false")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for kind in ("DATA", "CACHE", "CONFIG"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(tmp_path / kind.lower()))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def xvnc():
    with Xvnc() as server:
        yield server


@pytest.fixture
def form(xvnc):
    return Form(xvnc)


@pytest.fixture(scope="session")
def qemu():
    with Qemu("-name", "Accounts") as machine:
        yield machine


@pytest.fixture
def model():
    server = ModelServer()
    yield server
    server.close()


@pytest.fixture
def provider():
    """Starts a provider's stand-in. No request may break one of its rules."""
    servers = []

    def start(name, *replies, **options):
        servers.append(Provider(name, **options))
        servers[-1].replies = list(replies)
        return servers[-1]

    yield start
    for server in servers:
        server.close()
    assert not [rule for server in servers for rule in server.broken]


@pytest.fixture
def sandbox():
    box = Sandbox()
    yield box
    asyncio.run(box.stop())


@pytest.fixture(scope="session")
def parser_url():
    flags = ["--port", "0", "--device", "cpu", "--BOX_TRESHOLD", "0.05"]
    with subprocess.Popen(
        [sys.executable, "-m", "omniparserserver", *flags], stdout=subprocess.PIPE, text=True
    ) as server:
        yield server.stdout.readline().split()[-1]
        server.terminate()
