"""The loop and the model adapter, through the real SDK and a real desktop."""

import json

import pytest

import omnitool
from tests.support.model_server import HANG, Http, act, click, completion, done, expect

WAIT = {"action": "wait", "seconds": 0}


@pytest.fixture
def run(model, xvnc):
    def play(*replies, **settings):
        model.replies = list(replies)
        result = omnitool.run("Count", desktop=xvnc.url, **model.settings, **settings)
        assert omnitool.read_run(result.folder) == result
        return result

    return play


def ledger(**answers):
    return {name: {"reason": "because", "answer": answer} for name, answer in answers.items()}


def test_the_model_is_told_where_its_batch_stopped(run, model, form):
    result = run(act(click("Count"), expect("Count is 9", seconds=0), click("Dead"), done()), act(done()))
    assert (result.outcome, form.events) == ("done", ["Count"])
    assert '"Count is 9" did not appear' in model.prompt(1)
    assert 'not run: click "Dead"; done' in model.prompt(1)
    assert result.plan == ["Count"]


def test_unusable_replies_go_back_and_a_cut_off_one_is_never_run(run, model, form):
    whole = json.dumps(act(click("Dead")))
    result = run("", "I will click it.", whole[:-5], act(click("Count")), completion(whole, "length"), act(done()))
    assert (result.outcome, form.events) == ("done", ["Count"])
    assert [len(step.rejected_replies) for step in result.steps] == [3, 1]
    assert "cut off" in model.prompt(3)
    assert (result.totals.calls, result.totals.input_tokens) == (6, None)


def test_endless_unusable_replies_end_the_run(run):
    result = run(*["no"] * 9)
    assert (result.outcome, result.totals.calls) == ("error", 4)


def test_a_stall_brings_a_hint_then_a_reflection_and_a_new_plan_and_then_stuck(run, model):
    looping = act(WAIT, ledger=ledger(is_in_loop=True))
    replies = [act(WAIT, plan=["old way"]), *[looping] * 3, "Try the menu.", looping | {"plan": ["new way"]}, looping]
    result = run(*replies)
    assert (result.outcome, len(result.steps), result.plan) == ("stuck", 6, ["new way"])
    assert ["got nowhere" in model.prompt(index) for index in (1, 2)] == [False, True]
    assert ['new "plan"' in model.prompt(index) for index in (3, 5)] == [False, True]
    assert result.steps[4].reflection == "Try the menu."
    assert "Try the menu." in model.prompt(5)


def test_a_satisfied_ledger_ends_the_run(run):
    result = run(act(WAIT), act(ledger=ledger(is_request_satisfied=True)))
    assert (result.outcome, result.answer) == ("done", "because")


def test_done_against_its_own_ledger_is_questioned(run, model):
    result = run(
        act(WAIT), act(done(), ledger=ledger(is_request_satisfied=False)), act({"action": "fail", "reason": "no"})
    )
    assert (result.outcome, result.answer) == ("failed", "no")
    assert "You said done" in model.prompt(2)


def test_budgets(run):
    result = run(*[act(WAIT)] * 9, max_steps=2)
    assert (result.outcome, len(result.steps)) == ("over_budget", 2)
    assert run(HANG, max_seconds=1).outcome == "over_budget"


def test_rate_limits_and_bad_gateways_are_retried(run):
    busy = Http(429, "{}", {"Retry-After": "0.01"})
    assert (
        run(busy, busy, Http(502, "<html>Bad gateway</html>", {"Retry-After": "0.01"}), act(done())).outcome == "done"
    )


@pytest.mark.parametrize(
    ("answer", "cause"),
    [(Http(401), "refused the key"), (Http(400, "bad key sk-ours"), "bad key [key]"), (Http(200, "<html>"), "/v1")],
)
def test_a_failing_server_ends_the_run_at_once_and_says_why(run, model, answer, cause):
    result = run(answer, api_key="sk-ours")
    assert (result.outcome, len(model.requests)) == ("error", 1)
    assert cause in result.answer
    assert not any(b"sk-ours" in path.read_bytes() for path in result.folder.iterdir())


@pytest.mark.parametrize("key", [None, "sk-ours"])
def test_the_server_gets_our_key_and_no_other(run, model, monkeypatch, parser_url, key):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "theirs")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Secret: theirs")
    monkeypatch.setenv("HTTP_PROXY", "http://127.0.0.1:9")
    assert run(act(done()), api_key=key, parser_url=parser_url).outcome == "done"
    assert "theirs" not in json.dumps(model.headers)
    assert model.headers[0].get("Authorization") == (key and f"Bearer {key}")
