"""Runs that get nowhere, and what a run's `done` is worth."""

import pytest

from tests.support.model_server import act, click, done, key, write
from tests.support.runs import WAIT, run_on, story

pytestmark = pytest.mark.anyio


async def test_a_dead_button_ends_the_run_as_stuck_whatever_ticks(form, model, monkeypatch):
    monkeypatch.setattr("omnitool.executor.watch.PATIENCE_S", 0.1)
    monkeypatch.setattr("omnitool.executor.patience.PATIENCE_S", 0.1)
    form.tell("tick")
    dead = act(click("Dead"))
    first = act(write("caret", target="Name"), {"action": "wait", "seconds": 1.3})
    run = await run_on(form, model, first, *[dead] * 3, "The button is dead.", *[dead] * 9)
    assert (run.outcome, form.events) == ("stuck", ["Dead"] * 5), story(run)
    assert "no visible change" in model.prompt(2) and "got nowhere" in model.prompt(2)
    assert "The button is dead." in model.prompt(5) and 'new "plan"' in model.prompt(5)


async def test_a_cycle_is_found_though_every_step_changes_the_screen(form, model):
    def turn(prompt):
        if "# Latest steps" in prompt:
            return "You undo your own work."
        return act(write("tock" if '"tick"' in prompt.rpartition("# Screen")[2] else "tick", overwrite=True))

    run = await run_on(form, model, act(write("tick", target="Name")), *[turn] * 20)
    assert (run.outcome, len(run.steps)) == ("stuck", 8), story(run)
    assert all(step.effects[0].changed for step in run.steps)
    assert ["going in a circle" in model.prompt(index) for index in (3, 4)] == [False, True]
    assert [step.number for step in run.steps if step.reflection] == [7]


async def test_the_same_click_on_a_screen_that_moves_on_is_no_loop_and_can_be_reviewed_each_step(form, model):
    count = [act(click("Count")), "On track."]
    run = await run_on(form, model, *count * 6, act(done()), reflect=True, expect=["Count is 6"])
    assert (run.outcome, run.verification) == ("done", "verified"), story(run)
    assert [step.reflection for step in run.steps] == ["", *["On track."] * 6]
    assert "A reviewer says: On track." in model.prompt(-1)
    assert "circle" not in model.prompt(-1)


@pytest.fixture
def no_grace(monkeypatch):
    monkeypatch.setattr("omnitool.agent.checks._GRACE_S", 0)


async def test_a_failed_check_sends_the_agent_back_to_work(form, model, no_grace):
    replies = act(done()), act(click("Count"), done())
    run = await run_on(form, model, *replies, expect=["Count is 1"], expect_not=["Count is 0"])
    assert (run.outcome, run.verification, len(run.steps)) == ("done", "verified", 2)
    assert '"Count is 1" is not on the screen; and "Count is 0" is on the screen' in model.prompt(1)


async def test_an_agent_that_only_says_done_is_stuck(form, model, no_grace):
    run = await run_on(form, model, *[act(done())] * 3, "It is not done.", act(done()), expect=["Count is 1"])
    assert (run.outcome, run.verification) == ("stuck", None)


@pytest.mark.parametrize(
    ("actions", "criteria"), [([click("Count")], {}), ([WAIT, key("shift")], {"expect": ["Count is 0"]})]
)
async def test_done_with_no_criterion_or_no_change_is_only_claimed(form, model, actions, criteria):
    run = await run_on(form, model, act(*actions, done()), **criteria)
    assert (run.outcome, run.verification) == ("done", "claimed")


async def test_a_statement_is_judged_by_a_call_that_does_not_know_the_agents_account(form, model):
    replies = act(done("Trust me")), {"answer": False, "reason": "zero"}, act(click("Count"), done()), {"answer": True}
    run = await run_on(form, model, *replies, check=["the count is odd"])
    assert (run.outcome, run.verification) == ("done", "judged")
    assert "the count is odd" in model.prompt(1) and "Trust me" not in model.prompt(1)
    assert "zero" in model.prompt(2)
