"""Whole tasks: the command line, a scripted model over HTTP, the real parser, and real programs in the sandbox."""

import json
import re
import signal
import subprocess
from pathlib import Path

import pytest
from PIL import Image

import omnitool
from tests.support.commands import OMNITOOL, alive, cli, sandbox_processes
from tests.support.model_server import HANG, act, click, done, expect, key, mark_of, write
from tests.support.x11 import wait_for

NOTE = 'O\'Brien said "Zoë" in 東京 🙂\nC:\\A_b (1)\\x@y.txt?\tdone'


def only_run():
    (folder,) = Path("tmp/outputs").iterdir()
    return folder


def test_a_note_is_written_and_saved_and_the_run_is_on_disk(model, sandbox):
    ledger = {"is_request_satisfied": {"reason": "not saved", "answer": False}}
    model.replies = [
        lambda prompt: act(
            click(mark_of(prompt, "Editor")), reasoning="Open it", plan=["Write", "Save"], ledger=ledger
        ),
        act(write(NOTE), key("ctrl+s"), expect("Save As"), write("note.txt", target="Name", enter=True), ledger=ledger),
        act(done("Saved")),
    ]
    result = cli("run", "Write a note", *model.flags)

    assert result.returncode == 0, result.stdout + result.stderr
    assert (sandbox.places.home / "note.txt").read_bytes() == NOTE.encode()
    assert str(sandbox.places.home) in result.stdout
    assert not sandbox.running
    assert len(model.requests) == 3

    folder = only_run()
    assert re.fullmatch(r"\d{8}_\d{6}", folder.name)
    assert json.loads((folder / "plan.json").read_text()) == {"step 1": "Write", "step 2": "Save"}
    first, second, third = lines = [json.loads(line) for line in (folder / "trajectory.json").read_text().splitlines()]
    editor = mark_of(model.prompt(0), "Editor")
    assert first["vlm_response_json"] == {"Reasoning": "Open it", "Next Action": "left_click", "Box ID": editor}
    assert f"ID: {editor}, Icon: Editor\n" in first["screen_info"]
    assert first["ledger"] is None
    assert second["ledger"]["is_request_satisfied"] == ledger["is_request_satisfied"]
    assert second["vlm_response_json"]["value"] == NOTE
    assert third["vlm_response_json"]["Next Action"] == "None"
    for line in lines:
        assert Image.open(line["screenshot_path"]).size == Image.open(line["som_screenshot_path"]).size == (1280, 800)
    journal = [json.loads(line)["event"] for line in (folder / "journal.jsonl").read_text().splitlines()]
    assert journal == ["intent", "effect"] * 6
    summary = json.loads((folder / "run.json").read_text())
    assert (summary["format_version"], summary["outcome"], summary["answer"]) == (1, "done", "Saved")
    assert summary["totals"] | {"seconds": 0} == {
        "steps": 3,
        "calls": 3,
        "input_tokens": 300,
        "output_tokens": 30,
        "cached_tokens": 0,
        "cost": None,
        "seconds": 0,
    }


def test_a_sum_goes_from_the_calculator_into_a_file(model, sandbox, parser_url):
    model.replies = [
        act(click("Calculator"), *map(click, "907-65/5+38*2="), key("ctrl+c")),
        act(click("Editor"), key("ctrl+v"), click("File"), click("Save As"), write("sum.txt", enter=True)),
        act(expect("sum.txt - Mousepad"), done()),
    ]
    run = omnitool.run("Work out the sum", parser_url=parser_url, **model.settings)

    assert run.outcome == "done", [step.recount() for step in run.steps]
    assert (sandbox.places.home / "sum.txt").read_text() == "970"


def test_a_folder_is_made_and_a_file_renamed(model, sandbox):
    home = sandbox.places.home
    home.mkdir(parents=True)
    (home / "draft.txt").write_text("kept")
    model.replies = [
        act(click("Files"), click("draft.txt"), key("f2"), write("final.txt", overwrite=True, enter=True)),
        act(key("ctrl+shift+n"), write("Reports", overwrite=True), click("OK"), expect("Reports"), done()),
    ]
    run = omnitool.run("Tidy up", **model.settings)

    assert run.outcome == "done", [step.recount() for step in run.steps]
    assert (home / "final.txt").read_text() == "kept"
    assert (home / "Reports").is_dir()
    assert not (home / "draft.txt").exists()


@pytest.mark.parametrize(
    ("how", "outcome"), [(signal.SIGKILL, None), (signal.SIGINT, "stopped"), (signal.SIGTERM, "stopped")]
)
def test_a_killed_run_leaves_a_whole_folder_and_no_process(model, sandbox, parser_url, how, outcome):
    model.replies = [act(click("Editor"), plan=["Open the editor"]), HANG]
    words = [*OMNITOOL, "run", "Write", "--parser-url", parser_url, *model.flags]
    # A shell's background job, which this test may be, hands on an order to ignore SIGINT.
    with subprocess.Popen(words, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as command:
        wait_for(lambda: len(model.requests) == 2)
        processes = sandbox_processes(sandbox.places)
        assert "mousepad" in [process.name() for process in alive(processes)]
        command.send_signal(how)
    assert command.returncode == (1 if outcome else -how)
    wait_for(lambda: not alive(processes), 5)

    run = omnitool.read_run(only_run())
    assert (run.outcome, run.plan, len(run.steps)) == (outcome, ["Open the editor"], 1)
    Image.open(run.screenshot(run.steps[0], marked=True)).load()


def test_look_and_do_share_marks_on_a_kept_sandbox(sandbox, parser_url, monkeypatch):
    monkeypatch.setenv("OMNITOOL_PARSER_URL", parser_url)
    assert str(sandbox.places.home) in cli("sandbox", "start").stdout
    editor = mark_of(cli("look").stdout, "Editor")
    assert cli("do", click(editor), write("kept open")).returncode == 0
    assert cli("do", [key("ctrl+s"), write("kept.txt\n")]).returncode == 0
    assert wait_for(lambda: (path := sandbox.places.home / "kept.txt").exists() and path.read_text()) == "kept open"

    processes = sandbox_processes(sandbox.places)
    assert cli("sandbox", "stop").returncode == 0
    assert not alive(processes)
