import asyncio
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import omnitool
from omnitool import wiring
from omnitool.agent.reply import read_reply
from omnitool.datasets.export import Choices, export
from omnitool.datasets.splits import family, held_out
from omnitool.executor.secrets import Secret
from omnitool.images import decode_image
from omnitool.runs.step import PLAY_TASK, Outcome
from omnitool.screen import Box
from tests.support.commands import assert_refused, cli
from tests.support.made_runs import BUTTON, page, write_omnitool_task, write_run
from tests.support.model_server import act, click, done, mark_of, write

RUNS, OUT = Path("runs"), Path("out")
PASSWORD = "Tr0ub4dor-horse"
LOAD = """
import json, datasets
from pycocotools.coco import COCO

found = {}
for kind in ("chat", "grounding", "coco"):
    for split, rows in datasets.load_dataset("out", kind).items():
        found[f"{kind} {split}"] = [(row.get("image") or row["images"][0]).size for row in rows]
coco = COCO("out/coco/train.json")
buttons = coco.loadAnns(coco.getAnnIds(catIds=coco.getCatIds(catNms=["button"])))
print(json.dumps(found | {"buttons": [button["text"] for button in buttons]}))
"""


def parse(pixels):
    return asyncio.run(wiring.make_parser(omnitool.Settings()).parse(pixels))


def exported(**choices):
    return export([RUNS], OUT, Choices(**choices), parse)


def rows(kind, split="*"):
    files = sorted(OUT.glob(f"{kind}/{split}/metadata.jsonl"))
    return [json.loads(line) for file in files for line in file.read_text().splitlines()]


def text_of(row, turn):
    return row["messages"][turn]["content"][0]["text"]


def assert_hidden(secret):
    for path in filter(Path.is_file, OUT.rglob("*")):
        assert secret.encode() not in path.read_bytes(), path
        if path.suffix == ".png":
            assert secret[-5:] not in parse(decode_image(path.read_bytes())).listing(), path


def test_a_real_run_becomes_sets_that_datasets_and_pycocotools_load(form, model, tmp_path):
    model.replies = [
        lambda prompt: act(click(mark_of(prompt, "Count")), write("Zoë", target="Name"), reasoning="Count and type"),
        act(done()),
    ]
    assert omnitool.run("Count once", desktop=form.url, run_folder=RUNS, **model.settings).outcome == "done"
    write_run(RUNS, "Something else", [(page(), click(2), {})], Outcome.FAILED)
    result = cli("export", "runs", "-o", "out")
    assert result.returncode == 0, result.stderr

    first, last = (row for row in rows("chat") if row["task"] == "Count once")
    assert (first["outcome"], first["effect"], last["effect"]) == ("done", "changed", "done")
    assert read_reply(text_of(first, 2)).actions[1].text == "Zoë"
    assert all(line in model.prompt(1) for line in text_of(last, 1).splitlines())
    count, name = (row for row in rows("grounding") if row["task"] == "Count once")
    assert (count["instruction"], name["instruction"], name["role"]) == ("Count", "Name", "field")
    assert Box(*count["bbox"]).holds(count["point"])
    assert "model-labelled" in (OUT / "README.md").read_text()

    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "HF_HOME": str(tmp_path / "hub")}
    loading = subprocess.run([sys.executable, "-c", LOAD], env=os.environ | offline, capture_output=True, text=True)
    assert loading.returncode == 0, loading.stderr
    loaded = json.loads(loading.stdout.splitlines()[-1])
    assert {"Count", "Next"} & set(loaded.pop("buttons"))
    assert len(loaded) == 6
    for name, sizes in loaded.items():
        assert sizes == [[row["width"], row["height"]] for row in rows(*name.split())]


def test_steps_that_did_nothing_and_duplicates_are_left_out_and_the_done_run_is_kept():
    steps = [
        (page(button="Dead"), click(2), {"changed": []}),
        (page(button="Pay"), click(2), {"surprise": True, "guard": "denied"}),
        (page(), click(2), {}),
    ]
    for outcome in (Outcome.STUCK, Outcome.DONE):
        write_run(RUNS, "Go on", steps, outcome)
    report = exported()
    assert [(row["step"], row["outcome"]) for row in rows("chat")] == [(3, "done")]
    assert [(row["instruction"], row["bbox"]) for row in rows("grounding")] == [("Next", list(BUTTON))]
    assert len(rows("coco")) == 3
    assert report.left_out["chat"] == {"no effect": 2, "stopped or refused": 2, "duplicate": 1}


def test_a_routines_steps_teach_places_but_not_replies():
    write_run(RUNS, PLAY_TASK + "invoice", [(page(), click(2), {})])
    assert exported().left_out["chat"] == {"played by a routine": 1}
    assert [row["instruction"] for row in rows("grounding")] == ["Next"]


@given(st.lists(st.text(), min_size=2, max_size=30), st.floats(0.01, 0.99), st.integers(0, 9))
def test_neither_split_is_empty(tasks, share, seed):
    families = set(map(family, tasks))
    assert (len(families) > 1) == (0 < len(held_out(families, share, seed)) < len(families))


def test_like_tasks_stay_on_one_side():
    for number, task in enumerate(["Enter invoice 12 for 'Ada'", "enter invoice 13 for 'Bob'.", "Print it", "Close"]):
        write_run(RUNS, task, [(page(value=str(number)), click(2), {})])
    exported(test_share=0.5)
    train, test = ({row["task"][:5].lower() for row in rows("chat", split)} for split in ("train", "test"))
    assert train and test and not train & test


def test_a_password_is_masked_though_no_run_declared_it():
    typed = {"result": f'it now reads "{PASSWORD.replace("4", "A")}"'}
    steps = [(page("Password"), write(PASSWORD, target=1), typed), (page("Password", PASSWORD), click(2), {})]
    write_run(RUNS, "Sign in", steps)
    write_run(RUNS, f"Sign in with {PASSWORD}", [(page("Note", "key-93-lynx"), click(2), {})])
    assert exported(secrets=[Secret("KEY", "key-93-lynx")]).passwords_found == 1
    for secret in (PASSWORD, "Tr0ubAdor-horse", "key-93-lynx"):
        assert_hidden(secret)
    reply = next(text_of(row, 2) for row in rows("chat") if (row["task"], row["step"]) == ("Sign in", 1))
    assert read_reply(reply).actions[0].text == "{secret:PASSWORD_1}"


def test_omnitools_folder_gets_boxes_and_effects_from_its_screenshots():
    satisfied = {"is_request_satisfied": {"reason": "signed in", "answer": True}}
    write_omnitool_task(RUNS, [(page(), {"Next Action": "left_click", "Box ID": 2}, None)])
    steps = [
        (page("Password"), {"Next Action": "left_click, the dead button", "Box ID": "2"}, None),
        (
            page("Password"),
            {"Reasoning": "Type the password", "Next Action": "type", "Box ID": 1, "value": PASSWORD},
            {},
        ),
        (page("Password", PASSWORD), {"Next Action": "double_click", "Box ID": 2}, {}),
        (page("Welcome"), {"Next Action": "None"}, satisfied),
    ]
    write_omnitool_task(RUNS, steps)
    report = exported()
    actions = [read_reply(text_of(row, 2)).actions[0] for row in rows("chat")]
    assert [action.action for action in actions] == ["type", "click", "done"]
    assert (actions[0].enter, actions[1].count, rows("chat")[0]["outcome"]) == (True, 2, "unknown")
    assert [row["instruction"] for row in rows("grounding")] == ["Password", "Next"]
    assert report.left_out["all"] == {"picture overwritten by a later task": 1}
    assert_hidden(PASSWORD)


def test_damage_costs_only_what_is_damaged():
    good, bad, newer = (
        write_run(RUNS, task, [(page(task, str(number)), click(2), {}) for number in range(4)]) for task in "ABC"
    )
    (good / "screenshot_1.png").unlink()
    (good / "screenshot_2.png").write_bytes((good / "screenshot_2.png").read_bytes()[:300])
    (good / "trajectory.json").write_bytes((good / "trajectory.json").read_bytes()[:-50])
    (bad / "trajectory.json").write_text("{\n{}")
    (newer / "run.json").write_text('{"format_version": 99}')
    report = exported()
    assert [row["step"] for row in rows("chat")] == [3]
    assert report.left_out["all"] == {"picture missing": 1, "picture damaged": 1}
    assert sorted(Path(folder).name for folder in report.damaged) == [bad.name, newer.name]


JSON = st.sampled_from([None, True, -1, 1e308, 7, "", "\ud800", "../x", [], [1, 2], [[]], {}, {"a": 1}, [0.1] * 4])


def places(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(item, dict | list):
            yield from places(item)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.randoms(use_true_random=False), JSON)
def test_any_value_in_any_place_of_a_step_is_survived(random, value):
    if not RUNS.exists():
        write_run(RUNS, "Good", [(page("Good"), click(2), {})])
        target = {"target": page().elements[1].to_wire(page().box), "before": "screenshot_1.png"}
        write_run(RUNS, "Hit", [(page(), write("x", target=1), target)]).rename(RUNS / "hit")
        shutil.copy(RUNS / "hit/trajectory.json", "whole")
    step = json.loads(Path("whole").read_text())
    holder, key = random.choice(list(places(step)))
    holder[key] = value
    (RUNS / "hit/trajectory.json").write_text(json.dumps(step))
    shutil.rmtree(OUT, ignore_errors=True)
    exported(secrets=[Secret("KEY", "key-93-lynx")] * random.randint(0, 1))
    assert "Good" in [row["task"] for row in rows("chat")]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["nowhere"], "no folder"), (["runs", "-o", "runs"], "not an empty folder"), (["runs", "--kind", "x"], "--kind")],
)
def test_bad_input_is_refused_and_nothing_is_written(arguments, cause):
    folder = write_run(RUNS, "Task", [(page(), click(2), {})])
    assert_refused(cli("export", *arguments), 2, cause)
    assert (list(RUNS.iterdir()), Path("tmp").exists()) == ([folder], False)
