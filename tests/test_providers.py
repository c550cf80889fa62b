"""Each adapter, through its real SDK, against a server that enforces its provider's rules."""

import json

import numpy as np
import pytest
from pydantic import BaseModel

from omnitool.actions import Click
from omnitool.errors import InputError, ModelError
from omnitool.models import team
from omnitool.models.base import Message, Usage
from omnitool.models.catalog import list_models
from omnitool.models.presets import PRESETS
from omnitool.models.structured import ask_for
from omnitool.runs.step import Step, Totals
from omnitool.screen import Screen
from tests.support.model_server import HANG, Http, act, click, completion
from tests.support.providers import KEY, Session, pictures, screen, words
from tests.support.x11 import free_port

pytestmark = pytest.mark.anyio
SAVE = act(click("Save"))
MODELS = {name: preset.default_model or "some-model" for name, preset in PRESETS.items()} | {
    "bedrock": "global.anthropic.claude-sonnet-5-5",
    "vertex": "claude-sonnet-5-5",
    "azure": "gpt-6.2-sol",
}
SDKS = ["anthropic", "openai", "groq", "dashscope", "compatible"]
BUSY = Http(429, "{}", {"Retry-After": "0.01"})


class Verdict(BaseModel):
    answer: bool


@pytest.fixture(autouse=True)
def _clouds(monkeypatch):
    for name in ("AWS_REGION", "CLOUD_ML_REGION", "ANTHROPIC_VERTEX_PROJECT_ID"):
        monkeypatch.setenv(name, "us-east-1")


def session(server, **more):
    return Session(**server.settings(MODELS[server.name], **{"pointing": "marks"} | more))


@pytest.mark.parametrize("name", PRESETS)
async def test_every_preset_takes_a_step_and_gets_its_own_key_alone(provider, monkeypatch, name):
    for preset in PRESETS.values():
        monkeypatch.setenv(preset.key_variable or "UNUSED", KEY if preset.name == name else f"theirs-{preset.name}")
    monkeypatch.setenv("OPENAI_ORG_ID", "theirs")
    monkeypatch.setenv("OMNITOOL_API_KEY", "theirs")
    server = provider(name, SAVE, key=KEY if PRESETS[name].key_variable else None)
    monkeypatch.setenv(PRESETS[name].url_variable or f"{name.upper()}_BASE_URL", server.url)
    async with Session(model=f"{name}:{MODELS[name]}", pointing="marks", temperature=0.3, effort="low") as run:
        step = await run.step(screen(2880, 1800))
    assert step.actions == [Click(target="Save")] and run.usages == [step.usage]
    assert (step.usage.calls, step.usage.input_tokens, step.usage.output_tokens) == (1, 1000, 100)
    assert ("theirs" in json.dumps(server.headers)) == (name == "openai")  # its own organisation
    (request,), (exchange,) = server.requests, run.exchanges
    assert len(pictures(request)) == 1
    assert ("json_schema" in words(request)) == (PRESETS[name].structured == "schema")
    assert ("low" in words(request).split("\n")) or request["enable_thinking"]
    assert exchange["status"] == 200 and "Save the file" in words(exchange["request"])
    assert KEY not in json.dumps(exchange) and not pictures(exchange) and "[JPEG, " in words(exchange)


async def test_bedrock_signs_with_aws_credentials(provider, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "AKIAEXAMPLE")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "not-a-real-secret")
    server = provider("bedrock", SAVE)
    async with session(server, api_key=None) as run:
        await run.step()
    assert server.headers[0]["authorization"].startswith("AWS4-HMAC-SHA256 Credential=AKIAEXAMPLE")


@pytest.mark.parametrize("name", SDKS)
async def test_rate_limits_and_a_bad_gateway_pass_and_can_be_seen(provider, name):
    gateway = Http(502, "<html>Bad gateway</html>", {"Retry-After": "0.01", "Content-Type": "text/html"})
    async with session(provider(name, BUSY, BUSY, gateway, SAVE)) as run:
        assert (await run.step()).usage.calls == 1
    assert [exchange["status"] for exchange in run.exchanges] == [429, 429, 502, 200]
    assert run.exchanges[2]["response"] == "<html>Bad gateway</html>"


@pytest.mark.parametrize("name", SDKS)
async def test_a_wrong_key_fails_at_once_and_says_so(provider, name):
    async with session(provider(name), api_key="sk-wrong") as run:
        with pytest.raises(ModelError, match="refused the key") as caught:
            await run.step()
    assert len(run.exchanges) == 1 and "sk-wrong" not in json.dumps(run.exchanges) + str(caught.value)


@pytest.mark.parametrize("name", SDKS)
async def test_no_answer_a_wrong_answer_and_a_redirect(provider, name):
    elsewhere = provider(name, SAVE)
    moved = Http(307, "", {"Location": f"{elsewhere.url}/chat/completions"})
    server = provider(name, Http(200, "<html>"), moved, HANG)
    async with session(server, model_retries=0) as run:
        for cause in ("check that --base-url", "HTTP 307"):
            with pytest.raises(ModelError, match=cause):
                await run.step()
    assert not elsewhere.headers
    dead = f"127.0.0.1:{free_port()}"
    for options, cause in (({"model_timeout": 0.05}, "within 0.05 s"), ({"base_url": dead}, "cannot be reached")):
        async with session(server, model_retries=0, **options) as run:
            with pytest.raises(ModelError, match=cause):
                await run.step()
        assert run.exchanges[0]["status"] is None and run.exchanges[0]["error"]


@pytest.mark.parametrize("refusal", ["response_format is not supported", "Bad request"])
async def test_what_a_server_refuses_is_left_out_from_then_on(provider, refusal):
    server = provider("vllm", Http(400, refusal), Http(400, "Unsupported: reasoning_effort"), SAVE, SAVE)
    async with session(server, effort="high", temperature=0) as run:
        await run.step()
        await run.step()
    assert [len(request) for request in server.requests] == [5, 4, 3, 3] and server.requests[3]["temperature"] == 0


async def test_a_text_only_model_works_from_the_list(provider):
    blind = Http(400, '{"error": "this model does not support image input"}')
    server = provider("ollama", blind, act(click(0)), SAVE, blind, SAVE, SAVE)
    async with session(server) as run:
        assert (await run.step()).actions == [Click(target=0)]
        await run.step()
    assert [len(pictures(request)) for request in server.requests] == [1, 0, 0]
    assert '0 button "Save" [140, 115]' in words(server.requests[2])
    async with session(server, pointing="coordinates") as run:
        with pytest.raises(ModelError, match="takes no pictures"):
            await run.step()
    async with session(server, screenshots=0) as run:
        await run.step()
    assert not pictures(server.requests[-1]) and "trust the picture" not in words(server.requests[-1])


async def test_groq_gets_three_light_pictures_at_most(provider):
    server = provider("groq", *[SAVE] * 4)
    noise = np.random.default_rng(0).integers(0, 256, (900, 1440, 3), np.uint8)
    async with session(server, screenshots=5) as run:
        for _ in range(4):
            await run.step(Screen(noise, (), noise))
    assert [len(pictures(request)) for request in server.requests] == [1, 2, 3, 3]


async def test_costs(provider):
    counts = {"input_tokens": 1000, "output_tokens": 100, "cache_read_input_tokens": 10_000}
    cached = Http(200, json.dumps({"content": [{"type": "text", "text": json.dumps(SAVE)}], "usage": counts}))

    async def usage(name, reply=SAVE, **more):
        async with session(provider(name, reply), **more) as run:
            return (await run.step()).usage

    assert (await usage("openai", max_cost=1)).cost == pytest.approx(0.003)
    read = await usage("anthropic", cached)
    assert (read.input_tokens, read.cached_tokens) == (11_000, 10_000) and 0.003 < read.cost <= 0.005 + 1e-9
    assert (await usage("ollama", max_cost=1)).cost == 0
    assert (await usage("compatible")).cost is None
    assert (await usage("compatible", price="1/10", max_cost=1)).cost == pytest.approx(0.002)
    uncounted = await usage("compatible", completion(json.dumps(SAVE)), price="1/10")
    assert (uncounted.calls, uncounted.input_tokens, uncounted.cost) == (1, None, None)


@pytest.mark.parametrize(
    "settings",
    [
        {"model": "compatible:x", "base_url": "localhost:1"},
        {"model": "ollama:large-cloud"},
        {"model": "anthropic:claude-next", "api_key": KEY},
        {"model": "ollama:x", "fallback": "compatible:y@http://localhost:1/v1"},
    ],
)
def test_a_cost_limit_on_an_unpriced_model_is_refused(settings):
    with pytest.raises(InputError, match=r"price of .* is unknown"):
        Session(max_cost=1, **settings)


def test_calls_recorded_without_a_cost_were_not_free():
    assert Totals.model_validate({"calls": 2, "steps": 2}).cost is None
    assert Step.model_validate({"number": 1, "usage": {"calls": 1}}).usage.cost is None
    assert Usage().cost == Totals(steps=3).cost == 0


async def test_a_failing_provider_rests_while_the_next_points_its_own_way(provider, monkeypatch):
    first, second = provider("anthropic", Http(529, "overloaded"), "Done: saved"), provider("ollama", key=None)
    second.replies = [act(click([500, 500])), SAVE, "yes"]
    async with session(first, pointing=None, model_retries=0, fallback=f"ollama:qwen3-vl@{second.url}") as run:
        step = await run.step()
        assert (step.actions, step.vlm_response_json["Model"]) == ([Click(target=(320, 200))], "ollama:qwen3-vl")
        await run.step()
        assert (await run.decider.model.complete([Message("user", "Well?")])).text == "yes"
        assert len(first.requests) == 1 and KEY not in json.dumps(second.headers)
        later = team.monotonic() + team.REST_S
        monkeypatch.setattr(team, "monotonic", lambda: later)
        assert (await run.step()).actions[0].answer == "saved"
        with pytest.raises(ModelError, match=r"Every model failed\. anthropic.* \| ollama"):
            await run.step()


@pytest.mark.parametrize(
    ("votes", "verdict"), [((False, True, True), True), ((True, False), False), ((True, False, None), False)]
)
async def test_an_ensemble_needs_more_than_half_for_a_yes(provider, votes, verdict):
    main, *others = (provider("compatible", *[{"answer": vote}] * (vote is not None), key=None) for vote in votes)
    async with session(main, ensemble=[f"compatible:v@{other.url}" for other in others]) as run:
        assert (await ask_for(run.decider.model, [Message("user", "JSON?")], Verdict)).answer is verdict


@pytest.mark.parametrize("name", ["anthropic", "openai", "groq", "dashscope", "gemini"])
def test_lists_come_from_the_provider(provider, name):
    server = provider(name)
    assert [model.name for model in list_models(name, server.url, KEY)] == ["listed"]
    with pytest.raises(ModelError, match="refused the key"):
        list_models(name, server.url, "sk-wrong")
