"""The gym: its checkers on stored state, files of tasks, and whole sessions on real desktops."""

import json
import os
import pickle
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from omnitool.desktop.sandbox.places import Places
from omnitool.errors import InputError
from omnitool.gym import catalogue, proof, report, staging
from omnitool.gym.checker import problems
from omnitool.gym.episode import Episode, Result
from omnitool.gym.session import read_results
from omnitool.gym.state import Sheet, State, read_state
from omnitool.gym.suites import miniwob
from omnitool.gym.task import Task
from omnitool.gym.task_file import read_task_file
from omnitool.runs.step import Outcome, Totals
from tests.support.commands import assert_refused, cli
from tests.support.model_server import act, done, key, write

EXAMPLE = Path(__file__).parents[1] / "examples/gym-tasks.yaml"


def untouched(task, folder):
    staging.lay_out(task, Places(folder))
    return staging.state_of(Places(folder))


def ideal(task, before):
    goal = task.goal
    files = {path: content for path, content in before.files.items() if path not in goal.gone} | goal.files
    for path, cells in goal.cells.items():
        files[path] = Sheet(files[path].cells | cells, frozenset(goal.formulas.get(path, ())))
    return State(files, list(goal.records))


def near_misses(state):
    """States that differ from this one in a single detail."""
    for path, content in state.files.items():
        yield replace(state, files={other: each for other, each in state.files.items() if other != path})
        if isinstance(content, Sheet):
            slips = [
                Sheet(content.cells | {cell: f"{value}"[:-1]}, content.formulas)
                for cell, value in content.cells.items()
            ]
            slips += [Sheet(content.cells, content.formulas - {cell}) for cell in content.formulas]
            slips.append(Sheet(content.cells | {"H20": "x"}, content.formulas))
        else:
            slips = [content.swapcase(), content[1:], content + " "] if content else []
        yield from (replace(state, files=state.files | {path: slip}) for slip in slips)
    yield replace(state, records=[*state.records, *(state.records or [{"paid": "1"}])])
    for record in state.records:
        yield from (replace(state, records=[record | {name: value[:-1]}]) for name, value in record.items())


@pytest.mark.parametrize("entry", catalogue.built_in(), ids=lambda entry: entry.name)
def test_each_checker_fails_an_untouched_desktop_and_every_near_miss(entry, tmp_path):
    for seed in range(2):
        task = entry.task(seed)
        before = untouched(task, tmp_path / str(seed))
        right, ending = ideal(task, before), Outcome.FAILED if task.impossible else Outcome.DONE
        assert problems(task, before, right, ending) == []
        assert problems(task, before, before, Outcome.DONE)
        assert bool(problems(task, before, before, Outcome.FAILED)) != task.impossible
        for state in near_misses(right):
            assert problems(task, before, state, ending), state
        for path in task.goal.gone:
            assert problems(task, before, replace(right, files=right.files | {path: before.files[path]}), ending)
        if task.impossible:
            assert problems(task, before, replace(right, files=right.files | {"made-up.txt": ""}), ending)


def test_tasks_follow_their_seed():
    for entry in catalogue.built_in():
        tasks = [entry.task(seed) for seed in range(20)]
        assert pickle.loads(pickle.dumps(tasks[0])) == entry.task(0)
        assert len({task.model_dump_json(exclude={"seed"}) for task in tasks}) > 10
        assert all(task.near_miss and task.fewest_steps == len(task.solution) for task in tasks)
    draws = [[entry.name for entry in catalogue.choose(["programs", "Worlds"], 3, seed)] for seed in (1, 1, 2)]
    assert draws[0] == draws[1] != draws[2]
    assert [name.startswith("worlds/") for name in draws[0]] == [False] * 3 + [True] * 3
    assert len(catalogue.choose(["programs"])) >= 20


@pytest.mark.parametrize(("given", "passes"), [([1], True), ([], False), ([0.6], False), ([-1, 1], False)])
def test_a_page_is_passed_by_its_first_full_reward(given, passes):
    after = State(records=[{"reward": reward} for reward in given])
    assert (not problems(miniwob.task("click-checkboxes"), State(), after, Outcome.DONE)) == passes


def test_state_is_read_without_following_what_the_agent_left(tmp_path):
    (home := tmp_path / "home").mkdir()
    (tmp_path / "outside.txt").write_text("private")
    (home / "link.txt").symlink_to(tmp_path / "outside.txt")
    (home / "folder").symlink_to(tmp_path)
    (home / "broken.xlsx").write_text("private")
    os.mkfifo(home / "pipe")
    state = read_state(home, home / "pipe")
    assert set(state.files) == {"link.txt", "folder", "broken.xlsx", "pipe"}
    assert "private" not in repr(state)


def test_the_report_counts_tries_steps_and_tokens():
    def result(name, attempt, passed, steps):
        task = Task(name=name, instruction="x", impossible=True, fewest_steps=2)
        totals = Totals(steps=steps, calls=steps, input_tokens=100, output_tokens=10, seconds=3)
        return Result.of(Episode(task=task, attempt=attempt), passed=passed, totals=totals, outcome="done")

    results = [result("a", 1, True, 2), result("a", 2, True, 4), result("b", 1, True, 3), result("b", 2, False, 11)]
    total = report.summarise(results, "m").total
    assert (total.success, total.all_of_k, total.steps, total.step_ratio, total.tokens) == (0.75, 0.5, 5, 1.5, 110)
    assert total.interval == pytest.approx((0.30, 0.95), abs=0.01)


@pytest.mark.parametrize(
    "saved",
    [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"), lambda text: text.encode("utf-16")],
)
def test_a_file_of_tasks_keeps_text_as_typed(tmp_path, saved):
    (path := tmp_path / "mine.yaml").write_bytes(saved(EXAMPLE.read_text().replace("  goal:", "  Goal:")))
    note, price, absent = (entry.task(1) for entry in catalogue.choose([str(path)]))
    who = note.instruction.split()[3]
    assert note.goal.files == {"Documents/note.txt": f"Order 00123 has arrived.\n{who}\n"}
    assert (note.solution[0][1].text, note.fewest_steps) == (who, 2)
    assert price.files["Documents/prices.xlsx"] == [["Item", "Price"], ["007", 3]]
    assert price.goal.cells["Documents/prices.xlsx"]["B2"] in (4.5, 12, 30)
    assert absent.impossible and absent.allow == ("delete",)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no list of tasks"),
        ("version: 2\ntasks: []", "version 2"),
        ("- instruction: [", "not valid YAML"),
        ("- {instruction: a, instruction: b}", "given twice"),
        ("- {instruction: a}", "a goal or"),
        ("- {instruction: a, goal: {file: {a: b}}}", "goal.file"),
        ("- {instruction: a, impossible: yes, files: {../out.txt: x}}", "inside the home"),
        ("- {instruction: a, files: {a.txt: x}, goal: {files: {a.txt: x}}}", "nothing done"),
        (
            "- a: &a [x, x]\n"
            + "".join(
                f"  k{n}: &k{n} [*{f'k{n - 1}' if n else 'a'}, *{f'k{n - 1}' if n else 'a'}]\n" for n in range(40)
            ),
            "values",
        ),
    ],
)
def test_a_bad_file_of_tasks_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        catalogue.choose([str(tmp_path / "bad.yaml")])


WORDS = st.sampled_from(
    [*Task.model_fields, "vary", "tasks", "cells", "gone", "action", "done", "a.xlsx", "{a}", "a", "1", ""]
)


@given(
    st.dictionaries(
        WORDS,
        st.recursive(
            WORDS, lambda part: st.lists(part, max_size=3) | st.dictionaries(WORDS, part, max_size=3), max_leaves=6
        ),
        max_size=3,
    )
)
def test_any_file_gives_tasks_or_a_message(tmp_path_factory, fields):
    path = tmp_path_factory.getbasetemp() / "any.yaml"
    path.write_text(json.dumps([{"instruction": "x", "impossible": "true"} | fields]))
    try:
        (make,) = read_task_file(path).values()
    except InputError as error:
        assert "any.yaml" in str(error)
    else:
        assert make(Random(0)).instruction


THREE = """
- {name: first, instruction: Write one, program: editor, open: a.txt, files: {a.txt: ""}, goal: {files: {a.txt: one}}}
- {name: second, instruction: Mend b.txt, program: editor, open: a.txt, files: {a.txt: ""}, impossible: true}
- {name: third, instruction: Write two, program: editor, open: a.txt, files: {a.txt: ""}, goal: {files: {a.txt: two}}}
"""


def test_of_three_tasks_the_second_is_impossible_and_the_third_starts_clean(model, parser_url):
    Path("three.yaml").write_text(THREE)
    model.replies = [
        act(write("one"), key("ctrl+s"), done()),
        act(write("leftover"), key("ctrl+o"), {"action": "fail", "reason": "There is no b.txt"}),
        act(write("two"), key("ctrl+s"), done()),
    ]
    command = ["gym", "three.yaml", "--out", "out", "--parser-url", parser_url, *model.flags]
    ran = cli(*command)

    assert ran.returncode == 0, ran.stdout + ran.stderr
    results = read_results(Path("out"))
    assert [(r.task, r.outcome, r.passed) for r in results] == [
        ("first", "done", True),
        ("second", "failed", True),
        ("third", "done", True),
    ]
    first, _, third = (Image.open(Path(result.run, "screenshot_1.png")) for result in results)
    assert first.tobytes() == third.tobytes()
    assert "leftover" not in model.prompt(2) and "b.txt" not in model.prompt(2)
    assert Places.all() == []
    total = json.loads(Path("out/report.json").read_text())["total"]
    assert (total["success"], total["calls"], total["tokens"]) == (1, 1, 110)
    assert Image.open("out/plot.png").width > 500

    # Cut off inside the last line: only that task is run again, and this time the agent only says that it is done.
    Path("out/results.jsonl").write_bytes(Path("out/results.jsonl").read_bytes()[:-40])
    model.replies = [act(done("I wrote two"))]
    assert cli(*command).returncode == 1
    assert [result.passed for result in read_results(Path("out"))] == [True, True, False]
    assert_refused(cli(*command, "--max-steps", "3"), 2, "new folder")


def test_a_proof_needs_scripts_that_ran_to_their_end():
    solution, near_miss, idle = proof.episodes([catalogue.choose(["worlds/popup"])[0].task(0)])
    assert not proof.flaw(Result.of(solution, outcome="done", passed=True))
    assert not proof.flaw(Result.of(near_miss, outcome="done"))
    assert proof.flaw(Result.of(solution, outcome="done", problems=["not saved"])) == "not saved"
    assert "broke off" in proof.flaw(Result.of(near_miss, outcome="failed", surprises=1))
    assert "passed it" in proof.flaw(Result.of(idle, outcome="done", passed=True))


@pytest.mark.skipif(
    not (miniwob.installed() and Path("/usr/bin/chromium").exists()), reason="needs MiniWoB++ and Chromium"
)
def test_a_miniwob_page_follows_its_seed_and_gives_its_own_reward(parser_url):
    ran = cli("gym", "miniwob/login-user", "--solutions", "--out", "out", "--parser-url", parser_url)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    (result,) = read_results(Path("out"))
    assert (result.reward, '"karrie"' in result.instruction) == (1, True)
