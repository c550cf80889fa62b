"""Bad input gets one line, the right exit code, and a run folder that opens."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import omnitool
from tests.support.commands import assert_refused, cli
from tests.support.model_server import act, click
from tests.support.x11 import free_port


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "task"], "No model is configured"),
        (["run", " "], "task is empty"),
        (["run"], "Missing argument"),
        (["run", "task", "--model", "gpt"], "compatible:NAME"),
        (["run", "task", "--model", "compatible:x"], "--base-url"),
        (["run", "task", "--max-steps", "0"], "max_steps"),
        (
            ["run", "task", "--model", "compatible:x", "--base-url", "localhost", "--run-folder", "/dev/null/x"],
            "run folder",
        ),
        (["look", "--desktop", "rdp://localhost"], "vnc://HOST:PORT"),
        (["look", "--desktop", "vnc://localhost:port"], "Port"),
        (["look", "--desktop", "omnibox:../x"], "not a VM's name"),
        (["look", "--desktop", "omnibox:work"], "omnitool vm create --name work"),
        (["doctor", "--keyboard", "dvorak"], "keyboard"),
        (["look", "--desktop", "vnc://localhost", "--guest-url", "localhost:5055"], "OMNITOOL_GUEST_TOKEN"),
        (["do", "click OK"], "not JSON"),
        (["do", {"action": "clik"}], "clik"),
        (["do", {"action": "key", "keys": "ctrl+foo"}], "unknown key 'foo'"),
        (["do", click(3)], "omnitool look"),
        (["parse", "missing.png"], "No such file"),
        (["parse", __file__], "not an image"),
        (["frobnicate"], "No such command"),
    ],
)
def test_bad_usage(arguments, cause):
    assert_refused(cli(*arguments), 2, cause)


@pytest.mark.parametrize("part", ["desktop", "parser"])
def test_a_part_that_is_down(model, xvnc, part):
    dead = f"127.0.0.1:{free_port()}"
    flags = ["--desktop", f"vnc://{dead}"] if part == "desktop" else ["--desktop", xvnc.url, "--parser-url", dead]
    assert_refused(cli("run", "task", *model.flags, *flags), 4, dead)
    (folder,) = Path("tmp/outputs").iterdir()
    assert omnitool.read_run(folder).outcome == "error"


def test_not_done_is_exit_code_1(model, form):
    model.replies = [act({"action": "fail", "reason": "no such order"})]
    result = cli("run", "task", "--json", "--desktop", form.url, *model.flags)
    assert (result.returncode, json.loads(result.stdout)["answer"]) == (1, "no such order")
    assert_refused(cli("do", "--desktop", form.url, click([9000, 1])), 1, "outside the screen")


def test_doctor_prints_every_finding_and_fails_if_one_does():
    dead = f"127.0.0.1:{free_port()}"
    result = cli("doctor", "--json", "--desktop", f"vnc://{dead}", "--parser-url", dead)
    assert_refused(result, 4, "These checks failed: parser, desktop.")
    assert [json.loads(line)["ok"] for line in result.stdout.splitlines()] == [False, False, None, None, None, None]


def test_a_local_display_is_used_when_named(xvnc):
    result = cli("do", "--desktop", f"local:{xvnc.display}", {"action": "hover", "target": [123, 45]})
    assert result.returncode == 0, result.stderr
    where = subprocess.check_output(["xdotool", "getmouselocation"], env={"DISPLAY": xvnc.display}, text=True)
    assert where.startswith("x:123 y:45 ")


def test_help_imports_nothing_heavy():
    code = "import sys, omnitool.cli; print({'numpy', 'pydantic', 'cv2', 'gradio', 'openai'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
