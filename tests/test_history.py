"""Statistics and lessons, from run folders."""

import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import omnitool
from omnitool.actions import Click, Done, Read, SetCells, Type
from omnitool.cli import main
from omnitool.models.base import Usage
from omnitool.runs.lessons import keep_lesson, lessons_for, list_lessons
from omnitool.runs.stats import collect_stats
from omnitool.runs.step import Effect, Outcome, Run, Step
from omnitool.runs.writer import RunWriter
from tests.support.model_server import act, click, done, write

RUNS = Path("tmp/outputs")


def recorded(model, outcome, cost, *guards):
    writer = RunWriter.create("Count", omnitool.Settings(model=model))
    for number, guard in enumerate(guards, 1):
        effect = Effect(action="click", result='", "elements": [', guard=guard)
        step = Step(number=number, actions=[Click(target=1)], effects=[effect], latency_vlm=number)
        writer.add_usage(Usage(calls=1, input_tokens=100, output_tokens=10, cost=cost))
        step.elements = [{"words": []}]
        writer.end_step(step)
    if outcome:
        writer.finish(outcome, "")
    return writer.run.folder


def taught(task, *pairs, lesson="Use the menu", outcome=Outcome.DONE):
    folder = RUNS / f"20270101_{len(list(RUNS.glob('*'))):06}"
    folder.mkdir(parents=True)
    (folder / "plan.json").write_text("{}")
    pairs = [*pairs, (Done(lesson=lesson), {})]
    effects = [Effect(action="", result="", **fields) for _, fields in pairs]
    step = Step(number=1, actions=[action for action, _ in pairs], effects=effects)
    keep_lesson(Run(task=task, outcome=outcome, folder=folder, steps=[step]))
    return folder


def command(capsys, *arguments):
    with pytest.raises(SystemExit) as ending:
        main(list(arguments))
    out, error = capsys.readouterr()
    return ending.value.code or 0, out + error


def test_stats_count_every_kind_of_folder_and_leave_the_unknown_unknown(capsys):
    recorded("compatible:a", Outcome.DONE, 0.25, None, "denied")
    killed = recorded("compatible:b", None, None, "forbidden", None)
    whole = (killed / "trajectory.json").read_bytes()
    (killed / "trajectory.json").write_bytes(whole[:-3])  # it ends like a whole line, in ]}
    damaged = shutil.copytree(recorded("compatible:a", Outcome.STUCK, 0.5, None), RUNS / "batch/20260102_000000")
    (damaged / "run.json").write_text("{")
    (damaged / "trajectory.json").write_bytes(b"\xff\0\n" + whole)
    (theirs := RUNS / "20250301_101010").mkdir()
    (theirs / "trajectory.json").write_text('{"latency_omniparser": 0.6, "latency_vlm": 9, "ledger": "prose"}\r\n')
    (RUNS / "uploads").mkdir()

    stats = collect_stats(RUNS)
    assert (stats.runs, stats.steps) == (5, 7)
    assert stats.outcomes == {"done": 1, "stuck": 1, "unfinished": 1, "unknown": 2}
    assert (stats.verification, stats.guards) == ({"claimed": 1}, {"denied": 1, "forbidden": 2})
    assert stats.latency["decide"].model_dump() == {"count": 7, "p50": 1, "p90": 9, "p99": 9, "max": 9}
    assert [(name, use.calls, use.cost) for name, use in sorted(stats.models.items())] == [
        ("compatible:a", 3, 1.0),
        ("compatible:b", 2, None),
        ("unknown", None, None),
    ]
    assert list(stats.days)[:2] == ["2025-03-01", "2026-01-02"] and list(stats.damaged) == [damaged.name]
    assert "$1.0000 + unknown" in command(capsys, "stats")[1]
    assert json.loads(command(capsys, "stats", "--json")[1])["total"]["cost"] is None
    assert command(capsys, "stats", "--run-folder", "nowhere")[0] == 2


_JSON = st.recursive(
    st.none() | st.floats() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["totals", "cost", "settings", "model", "timings", "effects"]), inner)
    ),
    max_leaves=6,
)


def test_no_content_of_a_folder_breaks_stats_or_lessons():
    (folder := RUNS / "20270101_000000").mkdir(parents=True)

    @settings(max_examples=40)
    @given(_JSON.map(lambda value: json.dumps(value).encode() + b"\n") | st.binary(max_size=20))
    def check(content):
        for name in ("run.json", "trajectory.json", "lesson.json"):
            (folder / name).write_bytes(content)
        assert (collect_stats(RUNS).runs, list_lessons(RUNS)) == (1, [])

    check()


def test_a_run_teaches_a_later_one_without_its_values(form, model, parser_url, capsys):
    options = {"desktop": form.url, "parser_url": parser_url, **model.settings}
    ending = done() | {"lesson": "The name Okonkwo goes in before Count is pressed"}
    model.replies = [act(write("Ada Okonkwo", target="Name"), click("Count"), ending), act(done())]
    first = omnitool.run("Enter the customer Ada Okonkwo and count the order", **options)
    omnitool.run("Enter customer Bo Lind, then count orders", **options)

    assert 'Route: type into "Name" > click "Count"' in model.prompt(1) and "before Count is pressed" in model.prompt(1)
    assert "Okonkwo" not in (first.folder / "lesson.json").read_text()
    assert first.folder.name in command(capsys, "lessons")[1]
    assert command(capsys, "lessons", "--delete", first.folder.name, "--delete", "other")[0] == 2
    assert command(capsys, "lessons", "--delete", first.folder.name) == (0, "Lessons deleted: 1\n")
    assert list_lessons(RUNS) == [] and (first.folder / "run.json").exists()


@pytest.mark.parametrize(
    ("task", "like", "unlike"),
    [
        ("Export the invoices as PDF", "export invoice 12 to a PDF file", "Export the calendar and print it"),
        ("Speichere die Rechnung als PDF", "Bitte Rechnungen als PDF speichern", "Öffne den Rechner und die Datei"),
        ("把发票导出为PDF文件", "请将这张发票导出成PDF", "打开计算器并保存文件"),
    ],
)
def test_a_lesson_is_offered_to_like_tasks_only(task, like, unlike):
    taught(task)
    assert "Use the menu" in lessons_for(like, RUNS)
    assert lessons_for(unlike, RUNS) == ""


def test_lessons_hold_no_values_and_nothing_that_a_guard_stopped():
    changed = {"changed": [(0, 0, 9, 9)]}
    folder = taught(
        "Tell 王小明 and ann@example.org the Annual total",
        (Type(target=3, text="王小明"), changed | {"target": {"role": "field", "content": "Earlier Person"}}),
        (Type(text="Ann\t{secret:PIN}"), changed),
        (SetCells(cells={"A1": "Zebra crossing"}), changed),
        (Read(name="total", target=1), {"value": "KX-99"}),
        (Click(target="Pay"), {"guard": "denied", "surprise": True}),
        (Click(target="Help"), {"target": {"role": "button"}}),
        lesson="ANN, 王小明的 zebra and KX-99 go\n# with card 4111 1111 1111 1111",
    )
    (lesson,) = list_lessons(folder)
    assert (lesson.task, lesson.advice) == ("Tell … and … the Annual total", "…, …的 … and … go # with card …")
    assert lesson.route == ["type into a field", "type", "set_cells"]
    assert lesson.dead_ends == ['click "Help" changed nothing']


def test_what_is_offered_is_bounded_and_only_from_runs_that_ran_their_course():
    taught("Sort the long list", lesson="Never offered", outcome=Outcome.STOPPED)
    assert lessons_for("Sort the long list", RUNS) == ""
    for letter in "abcdef":
        taught("Sort the long list", *[(Click(target=letter * 500), {})] * 200, lesson=letter * 9000)
    offered = lessons_for("Sort the long list", RUNS)
    assert 0 < len(offered) <= 2400 and "fff" in offered
