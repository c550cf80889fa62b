"""The doctor, against real desktops, the real parser and the real guest helper."""

import json
import subprocess
import sys

import psutil
import pytest

from omnitool import doctor
from omnitool.desktop.local.station import Station
from omnitool.desktop.local.x11_keyboard import X11Keyboard
from omnitool.screen import Screen
from omnitool.settings import Settings
from tests.support.x11 import Xvnc, free_port, wait_for

pytestmark = pytest.mark.anyio
NAMES = ["parser", "desktop", "helper", "click", "typing"]


@pytest.fixture
def check(parser_url):
    async def check(**settings):
        findings = [each async for each in doctor.check_all(Settings.load(**{"parser_url": parser_url} | settings))]
        model = findings.pop()
        assert ([finding.name for finding in findings], model.name, model.ok) == (NAMES, "model", None)
        return {finding.name: finding for finding in findings}

    return check


def verdicts(findings):
    return [finding.ok for finding in findings.values()]


def assert_untouched(form):
    assert form.events == []
    assert form.tell("read") == {"event": "obeyed", "Name": "", "City": ""}
    assert not [child for child in psutil.Process().children() if "omnitool doctor" in " ".join(child.cmdline())]


async def test_a_local_screen_is_tried_on_a_scratch_window(check, form):
    form.xvnc.launch("openbox", "--sm-disable")
    findings = await check(desktop=f"local{form.xvnc.display}")
    assert verdicts(findings) == [True, True, None, True, True], findings
    assert "1024x640" in findings["desktop"].detail
    assert_untouched(form)


async def test_a_pointer_that_misses_is_found_without_a_click(check, form, monkeypatch):
    move = Station.move
    monkeypatch.setattr(Station, "move", lambda self, at, seen: move(self, (at[0] * 3 // 2, at[1] * 2), seen))
    monkeypatch.setattr("omnitool.desktop.local.scratch.ANSWER_S", 0.3)
    findings = await check(desktop=f"local{form.xvnc.display}")
    assert verdicts(findings)[3:] == [False, None]
    assert "nothing was clicked" in findings["click"].detail and "leave the mouse alone" in findings["click"].detail
    assert_untouched(form)


async def test_garbled_text_is_shown(check, form, monkeypatch):
    type_some = X11Keyboard.type_some
    monkeypatch.setattr(X11Keyboard, "type_some", lambda self, text: type_some(self, text.replace(":", ";")))
    typing = (await check(desktop=f"local{form.xvnc.display}"))["typing"]
    assert typing.ok is False and "arrived as C;\\A_b" in typing.detail and "--keyboard" in typing.detail


async def test_the_sandbox_is_tried_on_a_spare_one(check, sandbox):
    findings = await check(desktop="sandbox")
    assert verdicts(findings) == [True] * 5, findings
    assert not sandbox.running
    assert not [path for path in sandbox.places.home.rglob("*") if "typed" in path.name or "Mousepad" in path.name]


async def test_a_vnc_desktop_gets_input_only_through_a_scratch_window(check, form, tmp_path):
    port, token = free_port(), "token-for-the-tests-only"
    options = {"desktop": form.url, "guest_url": f"http://127.0.0.1:{port}", "guest_token": token}
    findings = await check(**options, allow_code=True)
    assert verdicts(findings) == [True, True, False, None, None]
    assert "does not answer" in findings["helper"].detail

    helper = {"token": token, "host": "127.0.0.1", "port": port, "allow_code": True, "folder": str(tmp_path / "files")}
    (tmp_path / "guest.json").write_text(json.dumps(helper))
    process = form.xvnc.launch(sys.executable, "-m", "omnibox.guest", str(tmp_path / "guest.json"))
    wait_for(lambda: any(each.status == "LISTEN" for each in psutil.Process(process.pid).net_connections()))
    assert "refused the token" in (await check(**options | {"guest_token": token[::-1]}))["helper"].detail
    findings = await check(**options)
    assert verdicts(findings) == [True, True, True, None, None] and "--allow-code" in findings["click"].detail
    findings = await check(**options, allow_code=True)
    assert verdicts(findings) == [True] * 5, findings
    assert_untouched(form)


async def test_a_black_screen_and_a_blind_parser(check, xvnc, monkeypatch):
    class Blind:
        async def parse(self, pixels):
            return Screen(pixels, (), pixels)

    monkeypatch.setattr("omnitool.wiring.make_parser", lambda settings: Blind())
    monkeypatch.setattr("omnitool.desktop.local.scratch.program", lambda windows: "import no_such_toolkit")
    findings = await check(desktop=f"local{xvnc.display}")
    assert verdicts(findings) == [False, False, None, None, None]
    assert "did not find 'Invoice'" in findings["parser"].detail
    assert "all black. Wake" in findings["desktop"].detail
    assert "no_such_toolkit" in findings["click"].detail and "python3-tk" in findings["click"].detail


def test_the_command_reports_every_failure_and_exits_with_4():
    with Xvnc() as ended:
        pass
    options = ["--desktop", ended.url, "--parser-url", f"127.0.0.1:{ended.port}", "--json"]
    result = subprocess.run([sys.executable, "-m", "omnitool", "doctor", *options], capture_output=True, text=True)
    findings = [json.loads(line) for line in result.stdout.splitlines()]
    assert result.returncode == 4
    assert [finding["ok"] for finding in findings] == [False, False, None, None, None, None]
    assert "python -m omniparserserver" in findings[0]["detail"] and str(ended.port) in findings[1]["detail"]
