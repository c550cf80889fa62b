"""Anthropic's and OpenAI's own computer tools."""

import asyncio
import json

import pytest

import omnitool
from omnitool.actions import Click, Done, Fail, parse_actions
from omnitool.errors import ModelError
from omnitool.runs.step import Step
from tests.support.model_server import Http
from tests.support.providers import Session, batch, pictures, screen, tool, use, words

pytestmark = pytest.mark.anyio
MODELS = {"anthropic": "claude-sonnet-5-6", "openai": "gpt-6.2-sol"}
CHECK = {"id": "sc_1", "code": "malicious_instructions", "message": "The page gives orders."}
both = pytest.mark.parametrize("name", MODELS)


def session(server, **more):
    return Session(**server.settings(MODELS[server.name], **more))


def clicking(name, x=10, y=20):
    return [use("left_click", coordinate=[x, y]) if name == "anthropic" else batch({"type": "click", "x": x, "y": y})]


def turns(request):
    return request.get("messages") or request["input"]


def ours(*actions):
    return parse_actions(json.dumps(actions))


async def test_claudes_verbs(provider):
    calls = [
        use("mouse_move", coordinate=[5, 6]),
        use("triple_click", text="shift"),
        use("left_click_drag", start_coordinate=[1, 2], coordinate=[3, 4]),
        use("scroll", scroll_direction="up", scroll_amount=3),
        use("key", text="Control_L+Page_Down", repeat=2),
        use("hold_key", text="super", duration=1),
        use("type", text="a+b c"),
        use("wait", duration=2),
        use("zoom", region=[0, 0, 100, 50]),
        use("screenshot"),
    ]
    server = provider("anthropic", calls, [tool("done", answer="ok")])
    async with session(server) as run:
        assert (await run.step()).actions == ours(
            {"action": "hover", "target": [5, 6]},
            {"action": "click", "target": [5, 6], "count": 3, "hold": "shift"},
            {"action": "drag", "target": [1, 2], "to": [3, 4]},
            {"action": "scroll", "direction": "up", "amount": 3},
            {"action": "key", "keys": "Control+Page_Down", "count": 2},
            {"action": "hold", "keys": "super", "seconds": 1},
            {"action": "type", "text": "a+b c"},
            {"action": "wait", "seconds": 2},
            {"action": "zoom", "region": [0, 0, 100, 50]},
        )
        await run.step()
    *_, zoomed, shot, _ = server.requests[1]["messages"][-1]["content"]
    assert [each.size for each in pictures([zoomed, shot])] == [(400, 200), (640, 400)]


async def test_gpts_verbs(provider):
    actions = [
        {"type": "click", "x": 1, "y": 2, "button": "wheel", "keys": ["CTRL"]},
        {"type": "click", "x": 1, "y": 2, "button": "back"},
        {"type": "double_click", "x": 1, "y": 2},
        {"type": "drag", "path": [{"x": 1, "y": 2}, {"x": 3, "y": 4}]},
        {"type": "scroll", "x": 1, "y": 2, "scroll_x": 0, "scroll_y": -300},
        {"type": "keypress", "keys": ["CTRL", "A"]},
        {"type": "screenshot"},
    ]
    older = {"type": "computer_call", "action": {"type": "type", "text": "hi"}, "pending_safety_checks": []}
    async with session(provider("openai", [batch(*actions)], [older])) as run:
        assert (await run.step()).actions == ours(
            {"action": "click", "target": [1, 2], "button": "middle", "hold": "ctrl"},
            {"action": "key", "keys": "alt+left"},
            {"action": "click", "target": [1, 2], "count": 2},
            {"action": "drag", "target": [1, 2], "to": [3, 4]},
            {"action": "scroll", "target": [1, 2], "direction": "up", "amount": 3},
            {"action": "key", "keys": "ctrl+a"},
        )
        assert (await run.step()).actions[0].text == "hi"


@pytest.mark.parametrize("model", ["claude-sonnet-4-6", "claude-haiku-4-5"])
async def test_older_claudes_get_their_tool_and_a_smaller_picture(provider, model):
    server = provider("anthropic", *[[tool("computer", action="left_click", coordinate=[728, 400])]] * 3)
    async with Session(**server.settings(model)) as run:
        for _ in range(2):
            assert (await run.step(screen(1920, 1080))).actions == [Click(target=(960, 527))]
        assert (await run.step(screen(1024, 768))).actions == [Click(target=(728, 400))]
    assert pictures(server.requests[0])[0].size == (1456, 819)


async def test_calls_after_a_failure_are_answered_as_skipped(provider):
    server = provider("anthropic", [*clicking("anthropic") * 3, use("screenshot")], clicking("anthropic"))
    async with session(server) as run:
        step = await run.step()
        step.effects[1:] = [step.effects[1].model_copy(update={"surprise": True, "result": "stopped: it moved"})]
        await run.step()
    results = server.requests[1]["messages"][-1]["content"][:4]
    assert [each.get("is_error") for each in results] == [None, True, True, True]
    assert "it moved" in words(results[1]) and "Not executed: an earlier" in words(results[3])


@both
async def test_a_long_run_only_appends_or_starts_afresh(provider, name):
    server = provider(name, *[clicking(name)] * 20)
    async with session(server) as run:
        for number in range(20):
            await run.step(background={"Secrets": "PIN"}, memory=["order 7"] * (number > 1), advice=[f"hint {number}"])
    assert [len(pictures(request)) for request in server.requests] == [*range(1, 17), *range(1, 5)]
    for number, request in enumerate(server.requests):
        told = words(turns(request))
        assert (told.count("PIN"), told.count("order 7"), f"hint {number}" in told) == (1, number > 1, True)
    assert "Step 16" in words(server.requests[16])


@both
async def test_a_resume_or_a_persons_step_starts_afresh(provider, name):
    server = provider(name, *[clicking(name)] * 3)
    async with session(server) as run:
        await run.step()
        run.steps.append(Step(number=2, by="person"))
        await run.step()
    async with run:
        await run.step()
    assert [len(turns(request)) for request in server.requests] == [1, 1, 1]
    assert "the user took over" in words(server.requests[1]) and "Step 3" in words(server.requests[2])


@both
async def test_our_verbs_are_tools_and_finishing_is_told_from_giving_up(provider, name):
    calls = [
        tool("plan", goals=["one", "two"]),
        tool("open", name="Editor"),
        tool("switch", title="Notes"),
        tool("code", task="count"),
        tool("read", name="total", target=[5, 5]),
        tool("ask_user", question="Which?"),
    ]
    bad = ["I could not find it.", clicking(name, 5000, 10), [tool("fail", reason="no such file")]]
    server = provider(name, calls, *bad, [tool("done", answer="42")], *["All set."] * 4)
    offers = dict.fromkeys(("open", "switch", "code"), "{}\n    How it works.")
    async with session(server) as run:
        step = await run.step(offers=offers)
        assert ([each.action for each in step.actions], step.plan) == ([c["name"] for c in calls[1:]], ["one", "two"])
        step = await run.step(offers=offers)
        assert step.actions == [Fail(reason="no such file")] and "outside the screen" in step.rejected_replies[1]
        assert (await run.step(offers=offers)).actions == [Done(answer="42")]
        with pytest.raises(ModelError, match="calls no tool"):
            await run.step()
    assert "code" not in [each.get("name") for each in server.requests[-1]["tools"]]


async def test_a_cut_off_call_is_never_run(provider):
    cut = Http(200, json.dumps({"content": [use("type", text="rm -rf /t") | {"id": "1"}], "stop_reason": "max_tokens"}))
    async with session(provider("anthropic", cut, clicking("anthropic"))) as run:
        assert (await run.step()).actions == [Click(target=(10, 20))]


@pytest.mark.parametrize("guard", ["approved", "denied", "unattended", "lapsed", None])
async def test_a_safety_check_is_acknowledged_only_once_approved(provider, guard):
    server = provider("openai", [batch({"type": "screenshot"}, checks=[CHECK])], clicking("openai"))
    async with session(server) as run:
        step = await run.step()
        assert step.cautions == ["the provider warns: The page gives orders."]
        step.effects[0].guard = guard
        assert bool((await run.step()).cautions) == (guard not in ("approved", "denied"))
    assert ("acknowledged_safety_checks" in json.dumps(server.requests[1])) == (guard == "approved")


def test_on_a_desktop_a_safety_check_needs_a_person(provider, form, parser_url):
    def on_count(checks):
        spot = next(each for each in parsed() if each["content"] == "Count")["bbox"]
        x, y = (spot[0] + spot[2]) * 512, (spot[1] + spot[3]) * 320
        return [batch({"type": "click", "x": round(x), "y": round(y), "button": "left"}, checks=checks)]

    def parsed():
        return runs[0].steps[0].elements

    runs = []
    server = provider("openai", [batch({"type": "screenshot"})], lambda _: on_count([]), lambda _: on_count([CHECK]))
    settings = omnitool.Settings.load(desktop=form.url, parser_url=parser_url, **server.settings(MODELS["openai"]))
    result = asyncio.run(omnitool.run_async("Count", settings, runs.append))
    assert (result.outcome, form.events) == ("needs_user", ["Count"]) and "gives orders" in result.answer
    assert result.totals.cost == pytest.approx(0.009) and (result.folder / "exchange_3.jsonl").exists()

    class Approver:
        async def approve(self, approval):
            asked.append(approval.reason)
            return True

    asked = []
    server.replies = [lambda _: on_count([]), lambda _: on_count([CHECK]), [tool("done", answer="counted")]]
    resuming = omnitool.resume_async(result.folder, {"api_key": server.key}, control=omnitool.Control(Approver()))
    assert (asyncio.run(resuming).outcome, form.events) == ("done", ["Count"] * 3)
    assert ["gives orders" in reason for reason in asked] == [True, True]  # the first stood from before the resume
    assert ["acknowledged_safety_checks" in json.dumps(each) for each in server.requests] == [False] * 5 + [True]
