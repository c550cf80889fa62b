import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from PIL import Image

import omnitool
from omnitool.runs.writer import RunWriter

WRITE_FOREVER = """
import asyncio, itertools, numpy, omnitool
from omnitool.runs.writer import RunWriter
from omnitool.screen import Screen

async def main():
    pixels = numpy.random.default_rng(0).integers(0, 255, (200, 300, 3), numpy.uint8)
    record = RunWriter.create("task", omnitool.Settings())
    print(record.run.folder, flush=True)
    for number in itertools.count(1):
        step = omnitool.Step(number=number, plan=["goal"] * 500)
        await record.begin_step(step, Screen(pixels, (), pixels))
        record.journal({"event": "intent"})
        record.end_step(step)

asyncio.run(main())
"""


@pytest.mark.parametrize("delay", [0, 0.013, 0.047, 0.11])
def test_a_folder_is_whole_after_kill_9(delay):
    with subprocess.Popen([sys.executable, "-c", WRITE_FOREVER], stdout=subprocess.PIPE, text=True) as writer:
        folder = Path(writer.stdout.readline().strip())
        time.sleep(delay)
        writer.kill()
    run = omnitool.read_run(folder)
    assert (run.task, run.outcome) == ("task", None)
    assert json.loads((folder / "plan.json").read_text())
    for picture in [*folder.glob("*.png"), *map(run.screenshot, run.steps)]:
        Image.open(picture).load()


def test_runs_in_the_same_second_get_folders_of_their_own_and_no_secret():
    settings = omnitool.Settings(api_key="sk-hidden", vnc_password="hidden")
    folders = [RunWriter.create(f"task {number}", settings).run.folder for number in range(5)]
    assert [omnitool.read_run(folder).task for folder in folders] == [f"task {number}" for number in range(5)]
    assert "hidden" not in (folders[0] / "run.json").read_text()


def test_omnitools_own_folder_opens_though_moved_and_cut_off(tmp_path):
    line = {
        "screenshot_path": "tmp\\outputs\\screenshot_1.png",
        "som_screenshot_path": "./tmp/outputs/som_screenshot_1.png",
        "screen_info": "ID: 0, Text: File\n",
        "latency_omniparser": 0.6,
        "latency_vlm": 3.1,
        "vlm_response_json": {"Reasoning": "Open the menu", "Next Action": "left_click", "Box ID": 0},
    }
    ledgers = [None, '{"is_in_loop": {"reason": "again", "answer": true}}', "Not JSON at all"]
    lines = [json.dumps(line | {"ledger": ledger}) for ledger in ledgers]
    (tmp_path / "trajectory.json").write_text("\n".join([*lines, lines[0][:40]]))
    (tmp_path / "plan.json").write_text("{\n'step 1': 'Open it'\n}")

    run = omnitool.read_run(tmp_path)
    assert (len(run.steps), run.plan) == (3, ["'step 1': 'Open it'"])
    assert run.screenshot(run.steps[0]) == tmp_path / "screenshot_1.png"
    assert (run.steps[0].reasoning, run.steps[1].ledger.is_in_loop.answer) == ("Open the menu", True)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("run.json", '{"format_version": 99}', "newer"),
        ("run.json", "[1]", "damaged"),
        ("trajectory.json", "{\n{}", "line 1"),
    ],
)
def test_a_folder_that_cannot_be_read_says_why(name, text, cause):
    folder = RunWriter.create("task", omnitool.Settings()).run.folder
    (folder / name).write_text(text)
    with pytest.raises(omnitool.InputError, match=cause):
        omnitool.read_run(folder)
    shutil.rmtree(folder)
    with pytest.raises(omnitool.InputError, match="not a run folder"):
        omnitool.read_run(folder)
