"""The guest helper on Windows' own Python, under Wine."""

import asyncio
from pathlib import Path

import pytest

import omnitool
from omnitool.desktop.guest import Guest
from omnitool.desktop.rfb_clipboard import Clipboard
from omnitool.errors import Surprise
from tests.support.model_server import act, click, done, expect, key, write
from tests.support.wine import TOKEN, windows_guest
from tests.support.x11 import wait_for

pytestmark = pytest.mark.anyio

TEXT = 'O\'Brien "Zoë" 東京'


@pytest.fixture(scope="module")
def wine():
    with windows_guest() as guest:
        yield guest


async def until(read, holds, seconds=20):
    async with asyncio.timeout(seconds):
        while True:
            try:
                if holds(value := await read()):
                    return value
            except Surprise:
                pass
            await asyncio.sleep(0.1)


async def test_install_bat_starts_the_helper_and_registers_it_for_every_logon(wine):
    about = await wine.guest.about()
    assert (about.system, about.keyboard) == ("Windows", "us")
    assert set(about.abilities) == {"type", "clipboard", "files", "open", "switch", "tree", "code"}
    entry = wine.run("wine", "reg", "query", r"HKCU\Software\Microsoft\Windows\CurrentVersion\Run", "/v", "omnitool")
    assert r'"C:\OEM\python\pythonw.exe" -I "C:\OEM\guest\__main__.py" "C:\OEM\guest.json"' in entry


def test_an_agent_types_into_notepad_and_saves(wine, model, monkeypatch):
    # Like the VM's, this VNC server is to have no clipboard, so the text has to go through the helper.
    monkeypatch.setattr(Clipboard, "receive", lambda self, payload: None)
    typed, type_text = [], Guest.type
    monkeypatch.setattr(Guest, "type", lambda self, text: typed.append(text) or type_text(self, text))
    model.replies = [
        act({"action": "open", "name": "Notepad"}, write(TEXT), key("ctrl+s"), expect("Save As", seconds=20)),
        act(write(r"C:\note.txt", overwrite=True), click("Encoding"), click("Unicode (UTF-8)"), key("alt+s")),
        act(done()),
    ]
    run = omnitool.run("Write a note", desktop=wine.xvnc.url, guest_url=wine.url, guest_token=TOKEN, **model.settings)

    assert run.outcome == "done" and all(step.completed for step in run.steps), run.steps
    note = wine.drive / "note.txt"
    assert wait_for(lambda: note.exists() and note.read_text("utf-8-sig"), 5) == TEXT
    assert typed == [TEXT]
    assert '"action": "open"' in model.prompt(0)


async def test_the_helper_types_into_a_document_that_it_opened(wine):
    guest, text = wine.guest, f"{TEXT} 🙂（yz@€）\n\tend"
    await guest.put_file("letters/Zoë.txt", b"")
    assert await guest.open("letters/Zoë.txt") == "Zoë.txt"
    await until(lambda: guest.switch("zoë.txt"), bool)
    await guest.type(text)
    await until(
        guest.tree, lambda nodes: [node.value for node in nodes] == [text.replace("\n", "  ").replace("\t", " ")]
    )


async def test_clipboard_and_files(wine):
    guest, content = wine.guest, bytes(range(256)) * 100
    await guest.set_clipboard(f"{TEXT} 🙂\nsecond")
    assert await guest.clipboard() == f"{TEXT} 🙂\nsecond"
    await guest.put_file("data\\東京.bin", content)
    assert (wine.folder / "data/東京.bin").read_bytes() == await guest.get_file("data/東京.bin") == content
    for path in (r"..\out.txt", r"C:\out.txt", "a.txt:stream", "NUL.txt", "run.bat."):
        with pytest.raises(Surprise, match="not a plain path"):
            await guest.put_file(path, b"")


async def test_open_takes_no_command_shell_or_script(wine):
    menu = wine.drive / "ProgramData/Microsoft/Windows/Start Menu/Programs"
    menu.mkdir(parents=True, exist_ok=True)
    for name in ("Command Prompt", "Windows PowerShell", "Ledger"):
        (menu / f"{name}.lnk").touch()
    programs = (await wine.guest.about()).programs
    assert "Ledger" in programs and "Command Prompt" not in programs and "Windows PowerShell" not in programs
    await wine.guest.put_file("script.bat", rb"echo > C:\ran.txt")
    for name in ("script.bat", r"cmd /c echo > C:\ran.txt", r"C:\windows\system32\cmd.exe", "cmd", "Notepad x"):
        with pytest.raises(Surprise, match=r"not opened|no program"):
            await wine.guest.open(name)
    assert not (wine.drive / "ran.txt").exists()


async def test_code_runs_with_a_time_limit(wine):
    finished = await wine.guest.run_code("import sys; print(sys.platform, '東京'); sys.exit(3)")
    assert (finished.exit_code, finished.output) == (3, "win32 東京\n")
    assert (await wine.guest.run_code("import time; time.sleep(99)", seconds=0.3)).exit_code is None


async def test_the_tree_has_what_is_in_view_and_no_password(wine):
    await wine.guest.put_file("form.py", Path(__file__).with_name("support").joinpath("windows_form.py").read_bytes())
    await wine.guest.run_code("import subprocess, sys; subprocess.Popen([sys.executable, 'form.py'])")
    await until(lambda: wine.guest.switch("Sign in"), bool)
    nodes = await until(wine.guest.tree, lambda nodes: len(nodes) == 6)
    assert {(node.role, node.name, node.value, node.states) for node in nodes if node.role != "text"} == {
        ("field", "Name:", "Zoë", ()),
        ("field", "Password:", "", ()),
        ("checkbox", "Remember", "", ("checked",)),
        ("button", "Send", "", ("disabled",)),
    }
