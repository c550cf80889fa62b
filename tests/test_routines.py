"""Learning and playing on the example program, whose own database is the judge."""

import asyncio
import json
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

import omnitool
from omnitool import Control, Settings, routines
from omnitool.routines import Manner, Order, parse_routine
from tests.support.commands import OMNITOOL, assert_refused, cli
from tests.support.invoices import EXAMPLE, REMINDER, Invoices, open_desk
from tests.support.model_server import act, click, done, key, write
from tests.support.x11 import wait_for

SHORT = """
params: [number]
steps:
- {action: type, target: Invoice number, text: "{number}"}
- {action: type, target: Amount, text: 5}
- {action: click, target: Save}
"""
WITH_A_PAUSE = SHORT.replace("- {action: click", "- {action: ask_user, question: Go}\n- {action: click")


@pytest.fixture(scope="module")
def desk():
    with open_desk() as desk:
        yield desk


@pytest.fixture
def program(desk, tmp_path):
    program = Invoices(desk, tmp_path / "invoices.sqlite")
    yield program
    program.close()


class Someone:
    """Does something to the desktop when the routine asks, and approves as told."""

    def __init__(self, deed=None, *verdicts):
        self._deed, self._verdicts, self.asked = deed, list(verdicts), []

    async def approve(self, approval):
        self.asked.append(approval.action)
        return self._verdicts.pop(0)

    async def answer(self, question):
        await asyncio.to_thread(self._deed)
        await asyncio.sleep(0.3)
        return "yes"


def play(program, routine, rows=None, values=None, person=None, on_progress=lambda batch: None, timeout=10, **settings):
    if rows:
        Path("rows.csv").write_text("\n".join(["number", *rows]))
    order = Order(values or {}, Path("rows.csv") if rows else None, junit=Path("junit.xml"), manner=Manner(timeout))
    routine = parse_routine(routine) if isinstance(routine, str) else routine
    settings = Settings(desktop=program.url, **settings)
    return asyncio.run(routines.play(routine, settings, order, on_progress, control=Control(person)))


def scripted(desktop, *batches):
    script = [omnitool.parse_actions(json.dumps(batch)) for batch in (*batches, [done()])]
    run = asyncio.run(omnitool.run_async("Enter an invoice", Settings(desktop=desktop), script=script))
    assert run.outcome == "done", run.answer
    return run


def numbers(program):
    return [row[0] for row in program.rows]


def junit_types():
    return [element.get("type") for element in ElementTree.parse("junit.xml").iter() if element.get("type")]


def test_a_run_becomes_a_routine_that_plays_rows_on_a_changed_and_moving_window(program, model):
    run = scripted(
        program.url,
        [write("Oops", target="City"), click("Clear")],
        [write("00200", target="Invoice number"), write("Wrong", target="Customer")],
        [write("O'Neil", target="Customer", overwrite=True), write("12.50", target="Amount"), click("Paid")],
        [click("Save"), {"action": "read", "name": "record", "target": "Last record"}],
    )
    routines.save_routine(asyncio.run(routines.learn(run.folder)), "learned.yaml")
    routine = routines.load_routine("learned.yaml")
    assert routine.example == {"invoice_number": "00200", "customer": "O'Neil", "amount": "12.50"}
    assert [step.do.target for step in routine.steps] == [
        "Invoice number",
        "Customer",
        "Amount",
        "Paid",
        "Save",
        "Last record",
    ]
    assert [(step.then, step.clears) for step in routine.steps if step.commit] == [
        (("Saved invoice {invoice_number}",), True)
    ]

    program.restart("--theme", "dark", "--scale", "1.25", "--shuffle", "3", "--geometry", "+20+30")
    rows = [("00123", "D'Arcy & Söhne", "1,50"), ("007", "{amount} {secret:PIN}", "2"), ("9", "Jürgen", "3.10")]
    Path("rows.csv").write_text("\n".join(map(";".join, [("Invoice Number", "CUSTOMER", "amount"), *rows])))
    settings = Settings(desktop=program.url, **model.settings)

    def move_window(batch):
        program.move(60 + 40 * len(batch.results), 70)

    batch = asyncio.run(routines.play(routine, settings, Order(rows=Path("rows.csv")), move_window))
    assert program.rows[1:] == [(number, customer, "", amount, 1) for number, customer, amount in rows], batch.lines()
    assert batch.exit_code == 0 and not model.requests
    assert [line[-2] for line in batch.lines()] == ["record", "R-1002", "R-1003", "R-1004"]
    assert {step.reasoning[:5] for step in omnitool.read_run(batch.folder).steps} == {
        "Row 2"
    }  # the rest keep no pictures


def test_a_persons_clicks_and_keys_are_joined_into_steps(program):
    in_first_field = [300, 120]
    run = scripted(program.url, [click(in_first_field), write("0049"), key("backspace"), write("2")])
    routine = asyncio.run(routines.learn(run.folder))
    assert [(step.do.target, step.do.overwrite) for step in routine.steps] == [("Invoice number", True)]
    assert routine.example == {"invoice_number": "0042"}


def test_after_kill_9_the_same_command_continues_and_enters_nothing_twice(program):
    Path("short.yaml").write_text(SHORT + "- {action: wait, seconds: 0.5}")
    Path("rows.csv").write_text("number\n001\n002")
    command = ["play", "short.yaml", "--rows", "rows.csv"]
    with subprocess.Popen([*OMNITOOL, *command, "--desktop", program.url], stderr=subprocess.DEVNULL) as player:
        wait_for(lambda: program.rows, 60)
        player.kill()
    again = cli(*command)  # on the recorded desktop
    assert numbers(program) == ["001", "002"]
    assert again.returncode == 3 and "Row 2: check this" in again.stdout, again
    assert cli(*command, "--entered", "2").returncode == 0
    nightly = cli(*command, "--junit", "junit.xml")
    assert nightly.returncode == 2 and "Nothing was tested" in nightly.stderr
    assert numbers(program) == ["001", "002"]


def test_a_changed_digit_is_typed_again_before_the_commit(program):
    def spoil():
        program.desk.xdotool("key", "BackSpace", "8")

    routine = WITH_A_PAUSE + "- {action: expect, text: Ready, gone: true}"
    assert play(program, routine, values={"number": "1"}, person=Someone(spoil)).exit_code == 0
    assert program.rows == [("1", "", "", "5", 0)]


def test_what_a_refused_row_has_left_is_not_saved_with_the_next(program):
    routine = """
    params: [number, customer, amount]
    steps:
    - {action: type, target: Invoice number, text: "{number}\\t{customer}\\t\\t{amount}"}
    - {action: click, target: Save}
    """
    Path("rows.csv").write_text("number,customer,amount\n1,Left Over,x\n2,,7")
    order = Order(rows=Path("rows.csv"))
    batch = asyncio.run(routines.play(parse_routine(routine), Settings(desktop=program.url), order))
    assert program.rows == [("2", "", "", "7", 0)], batch.lines()


def test_the_report_tells_a_wrong_program_from_a_lost_target(program):
    routine = SHORT.replace("text: 5", 'text: "{number}"')
    batch = play(program, routine, ["x"])
    assert junit_types() == ["WrongResult"] and "not valid" in batch.results[2].detail
    batch = play(program, routine, values={"number": "2"})  # the fields still hold the last try
    assert junit_types() == ["WrongResult"] and 'reads "x2", not "2"' in batch.results[0].detail
    batch = play(program, SHORT.replace("Invoice number", "Order number"), values={"number": "3"}, timeout=0.3)
    assert junit_types() == ["TargetNotFound"] and batch.exit_code == 1
    assert not program.rows


def test_a_pop_up_stops_the_batch_until_the_agent_or_its_edit_answers_it(program, model):
    popups = []

    def pop_up_once(batch):
        if batch.latest and not popups:
            popups.append(program.desk.popup(place="+480+330"))  # it hides no target

    rows = ["1", "2 b"]
    for _ in range(2):  # a new command has not seen it come
        batch = play(program, SHORT, rows, on_progress=pop_up_once, timeout=0.3)
        assert (batch.results[3].cause, numbers(program), popups[0].poll()) == ("popup", ["1"], None)
    model.replies = [act(click("Later")), act(done())]
    batch = play(program, SHORT, rows, **model.settings)
    assert (numbers(program), popups[0].stdout.read(), batch.results[3].model_calls) == (rows, "Later\n", 2)
    edited = routines.load_routine(batch.edited)
    assert [(popup.when, popup.steps[0].do.target) for popup in edited.popups] == [(REMINDER, "Later")]
    popup = program.desk.popup()
    assert play(program, edited.model_copy(update={"steps": edited.steps[:1]}), values={"number": "3"}).exit_code == 0
    assert popup.stdout.read() == "Later\n"


def test_the_agent_may_do_a_renamed_step_but_may_not_commit_for_it(program, model):
    model.replies = [act(click("Save")), act(write("5", target="Amount")), act(done())]
    batch = play(program, SHORT.replace("Amount", "Total"), values={"number": "1"}, timeout=0.5, **model.settings)
    assert "forbidden" in model.prompt(1)
    assert program.rows == [("1", "", "", "5", 0)], batch.lines()
    assert [step.do.target for step in routines.load_routine(batch.edited).steps] == [
        "Invoice number",
        "Amount",
        "Save",
    ]


def test_risky_steps_are_approved_once_and_that_covers_no_repair(program, model):
    routine = SHORT + "- {action: click, target: Delete last}"
    batch = play(program, routine, ["1", "2"])
    assert (batch.exit_code, batch.folder, junit_types()) == (3, None, ["NeedsPerson"] * 2)
    person = Someone(None, True)
    assert play(program, routine, ["1", "2"], person=person).exit_code == 0
    assert person.asked == ['for each of 2 rows: step 4 (click "Delete last")'] and not program.rows

    person = Someone(None, True, False)
    model.replies = [act(click("Delete last")), act({"action": "fail"})]
    routine = "steps: [{action: click, target: Archive}, {action: click, target: Delete last, commit: false}]"
    assert play(program, routine, person=person, timeout=0.3, **model.settings).exit_code == 1
    assert len(person.asked) == 2 and "refused" in model.prompt(1)


def test_rows_are_shared_between_desktops_and_a_broken_one_loses_none(program, tmp_path):
    Path("rows.csv").write_text("number\n1\n2")
    with open_desk() as empty:
        order = Order(rows=Path("rows.csv"), desktops=f"{program.url},{empty.url}", manner=Manner(0.3))
        batch = asyncio.run(routines.play(parse_routine(SHORT), Settings(), order))
    assert (batch.exit_code, sorted(numbers(program))) == (0, ["1", "2"]), batch.lines()


def test_rows_that_are_done_do_not_pass_as_done_with_another_constant(program):
    routine = SHORT.replace("[number]", "[number, note]") + '- {action: note, text: "{note}"}'
    assert play(program, routine, ["1"], {"note": "north"}).exit_code == 0
    assert play(program, routine, ["1"], {"note": "north"}).exit_code == 0
    with pytest.raises(omnitool.InputError, match=r"other --set values.*north"):
        play(program, routine, ["1"], {"note": "south"})
    assert numbers(program) == ["1"]


def test_bad_input_is_refused_before_a_desktop_is_opened():
    Path("rows.csv").write_text("number,customer\n1,A")
    routine = str(EXAMPLE / "enter-invoice.yaml")
    assert_refused(cli("play", routine, "--rows", "rows.csv"), 2, "no column 'city', 'amount', 'paid'")
    for values, cause in (({"number": "1"}, "needs a value for customer"), ({"city": "a\nb"}, "line break")):
        with pytest.raises(omnitool.InputError, match=cause):
            routines.prepare(routines.load_routine(routine), Order(values))
    assert not routines.prepare(routines.load_routine(routine), Order(rows=EXAMPLE / "invoices.csv")).results


def test_a_routine_from_the_sandbox_is_verified_in_a_clean_one(sandbox):
    run = scripted("sandbox", [{"action": "open", "name": "Editor"}], [write("Note 0042")])
    learned = cli("learn", str(run.folder), "-o", "note.yaml", "--verify")
    assert learned.returncode == 0, learned
    routine = routines.load_routine("note.yaml")
    assert (routine.verified, routine.example) == (True, {"text": "Note 0042"})
