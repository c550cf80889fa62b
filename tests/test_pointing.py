"""Replies, coordinate spaces, grounding, and the size of requests."""

import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import omnitool
from benchmarks.request_sizes import measure
from omnitool.actions import Click, SetCells, Zoom
from omnitool.agent.reply import read_reply
from omnitool.ask import ask_async
from omnitool.doctor import check_models
from omnitool.models.base import UnusableReply
from omnitool.models.locating import read_place
from omnitool.models.pictures import Limits, smart_resize
from omnitool.models.space import Space
from omnitool.screen import Box, Element
from omnitool.settings import Settings
from omnitool.settings.model import SPACES
from tests.support.model_server import act, click, done
from tests.support.providers import Session, pictures, screen, words

pytestmark = pytest.mark.anyio
SAVE = json.dumps(act(click("Save")))
sizes = st.tuples(st.integers(200, 8000), st.integers(200, 4400))


def session(provider, *replies, model="any", **more):
    server = provider("compatible", *replies)
    return server, Session(**server.settings(model, **more))


def red_spot(request):
    """Where the red is in a request's picture, as fractions of it."""
    pixels = np.asarray(pictures(request)[-1]).astype(int)
    rows, columns = np.nonzero((pixels[..., 0] > 200) & (pixels[..., 1] < 90))
    return (columns.mean() + 0.5) / pixels.shape[1], (rows.mean() + 0.5) / pixels.shape[0]


def in_pixels(request):
    return [int(part * side) for part, side in zip(red_spot(request), pictures(request)[-1].size, strict=True)]


def in_thousandths(request):
    return [round(part * 1000) for part in red_spot(request)]


@pytest.mark.parametrize("pointing", ["marks", "coordinates"])
async def test_a_shrunk_screen_is_scaled_back_and_told_in_its_own_terms(provider, pointing):
    server, run = session(provider, *[act(click([600, 300]))] * 2, image_size="1280x720", pointing=pointing)
    async with run:
        step = await run.step(screen(2560, 1440))
        step.effects[0].result = 'typed "[8, 8]" at [1200, 600]'
        await run.step(screen(2560, 1440))
    assert (step.actions, pictures(server.requests[0])[0].size) == ([Click(target=(1200, 600))], (1280, 720))
    assert 'typed "[8, 8]" at [600, 300]' in words(server.requests[1])
    assert ('"Save" [70, 58]' in words(server.requests[1])) == (pointing == "marks")


@pytest.mark.parametrize(
    ("space", "point", "meant"),
    [
        ("unit", [0.25, 0.731], (160, 292)),
        ("1000", [250, 731], (160, 292)),
        ("1000-yx", [731, 250], (160, 292)),
        ("1000", [1000, 1000], (639, 399)),
        ("1920x1080", [480, 540], (160, 200)),
        ("pixels", [0.25, 0.731], "fractions"),
        ("pixels", [-4, 90], "outside"),
        ("pixels", [5000, 10], "outside"),
        ("1000", [5000, 10], "outside"),
        ("unit", [-4, 90], "outside"),
        ("pixels", 0, "no marks"),
    ],
)
async def test_points_are_read_in_the_declared_space_or_go_back(provider, space, point, meant):
    server, run = session(provider, act(click(point)), SAVE, pointing="coordinates", coordinates=space)
    async with run:
        (action,) = (await run.step()).actions
    if isinstance(meant, str):
        assert action.target == "Save" and meant in server.requests[1]["messages"][-1]["content"]
    else:
        assert action.target == meant


@pytest.mark.parametrize(
    ("name", "model", "answer"),
    [
        ("anthropic", "claude-haiku-4-5", in_pixels),
        ("dashscope", "qwen3.8-max", in_thousandths),
        ("vllm", "Qwen/Qwen2.5-VL-7B-Instruct", in_pixels),
        ("gemini", "gemini-3.8-flash", lambda request: in_thousandths(request)[::-1]),
    ],
)
async def test_small_targets_are_hit_while_the_resolution_changes(provider, name, model, answer):
    server = provider(name, *[lambda request: act(click(answer(request)))] * 3)
    async with Session(**server.settings(model, pointing="coordinates")) as run:
        for size, corner in (((2880, 1620), (2501, 1403)), ((3840, 1080), (2892, 500)), ((800, 600), (780, 3))):
            seen, target = screen(*size), Box.sized(*corner, 16, 16)
            target.crop(seen.pixels)[:] = (255, 0, 0)
            assert target.grown(-4).holds((await run.step(seen)).actions[0].target)


def test_on_a_desktop_a_scaled_point_hits(provider, form, parser_url):
    def on_count(request):
        x, y = json.loads(words(request).partition('"Count" ')[2].partition("\n")[0])
        return act(click([x, y]), done())

    server = provider("compatible", on_count)
    run = omnitool.run("Count", desktop=form.url, parser_url=parser_url, **server.settings("any", image_size="512x512"))
    assert (run.outcome, form.events, pictures(server.requests[0])[0].size) == ("done", ["Count"], (512, 320))


async def test_zoom_shows_the_full_size_screen_enlarged_once(provider):
    zoom = act({"action": "zoom", "region": [100, 100, 200, 150]})
    server, run = session(provider, zoom, SAVE, SAVE, pointing="coordinates", image_size="1280x720")
    seen = screen(2560, 1440)
    seen.pixels[200:250, 200:300] = (255, 0, 0)
    async with run:
        assert (await run.step(seen)).actions == [Zoom(region=Box(200, 200, 400, 300))]
        await run.step(seen)
        await run.step(seen)
    crop, _ = pictures(server.requests[1])
    assert (crop.size, crop.getpixel((200, 100))[1] < 50, len(pictures(server.requests[2]))) == ((800, 400), True, 1)


async def test_plain_mode_has_no_plan_and_no_ledger(provider):
    reply = act(click("Save"), plan=["one"], plan_step=1)
    for mode in ("plain", "orchestrated"):
        server, run = session(provider, reply, mode=mode)
        async with run:
            step = await run.step()
        kept = (bool(step.plan), "Plan Step" in step.vlm_response_json, "ledger" in words(server.requests[0]))
        assert kept == (mode == "orchestrated",) * 3


@pytest.mark.parametrize(
    "text", [SAVE[:-2] + ",],}", f"```json\n{SAVE}\n```", f'<think>{{"actions": 1}}</think>{SAVE}']
)
def test_wrapped_replies_are_used_as_meant(text):
    assert read_reply(text).actions == [Click(target="Save")]


def test_a_reply_in_the_strict_shape_is_read():
    cells = {"action": "set_cells", "cells": [{"cell": "A1", "value": "007"}], "formulas": []}
    text = json.dumps(act(click("Save", hold=None), cells, plan=None, ledger=None, plan_step="?"))
    assert read_reply(text).actions == [Click(target="Save"), SetCells(cells={"A1": "007"})]


@pytest.mark.parametrize(
    "text",
    [
        "(200,100)",
        "200, 100",
        "Thought: not (1, 2).\nAction: click(start_box='<|box_start|>(200,100)<|box_end|>')",
        "click(point='<point>200 100</point>')",
        "<|box_start|>(150,50),(250,150)<|box_end|>",
        '```json\n[{"bbox_2d": [150, 50, 250, 150], "label": "Row 7"}]\n```',
        '<think>[1, 2]?</think>{"point_2d": [200, 100]}',
        '{"x": 200, "y": 100}',
        '<points x1="200" y1="100">it</points>',
    ],
)
def test_the_grounding_conventions(text):
    assert read_place(text) == (200, 100)


@given(st.text(alphabet='()[]<>,. -0123456789xyAction:none="') | st.text())
def test_any_answer_is_a_place_or_goes_back(text):
    with suppress(UnusableReply):
        place = read_place(text)
        assert place is None or Box(0, 0, 640, 400).holds(Space("1000", (640, 400), (640, 400)).point(place))


@given(sizes, st.sampled_from(SPACES), st.floats(0.01, 0.99), st.floats(0.01, 0.99))
def test_a_point_survives_any_space_and_limit(size, name, x, y):
    picture = Limits(1568, 28, 1568).fit(size)
    assert max(picture) <= 1568 and -(-picture[0] // 28) * -(-picture[1] // 28) <= 1568
    space, point = Space(name, size, picture), (int(x * size[0]), int(y * size[1]))
    assert np.abs(np.subtract(space.point(space.show(point)), point)).max() <= 5


def test_smart_resize():
    assert [smart_resize(size) for size in ((1920, 1080), (1280, 720))] == [(1932, 1092), (1288, 728)]


async def test_descriptions_go_to_the_parser_first_and_never_to_a_stale_screen(provider):
    ground = provider("compatible", "(966,546)", "none", "(-4, 90)", "(0,0)", key="sk-grounding")
    replies = [click("Save")], [click("the Save button")], [click("Row")], [click("the red pin"), click("the blue pin")]
    replies = [act(*actions) for actions in (*replies, [click("a unicorn")], [click("the corner")])]
    options = {"ground_model": "UI-TARS-1.5-7B", "ground_url": ground.url, "ground_api_key": ground.key}
    server, run = session(provider, *replies, **options)
    rows = (Element("text", Box.sized(10, top, 50, 20), "Row") for top in (300, 400))
    seen = screen(1920, 1080, *screen().elements, *rows)
    async with run:
        assert [(await run.step(seen)).actions[0].target for _ in range(3)] == ["Save", "Save", "Row"]
        assert not ground.requests
        step = await run.step(seen)
        assert ([each.target for each in step.actions], step.usage.calls) == ([(960, 540), "the blue pin"], 2)
        assert (await run.step(seen)).actions[0].target == (0, 0)
    assert pictures(ground.requests[0])[0].size == (1932, 1092) and "was not found" in words(server.requests[-1])


@pytest.mark.parametrize(
    ("kind", "replies", "answer"),
    [
        ("answer", [{"answer": 41}, {"answer": "Forty two"}, {"answer": "forty two."}], "Forty two"),
        ("answer", [{"answer": 1}, {"answer": 2}, {"answer": 3}], None),
        ("verdict", [{"answer": True}, {"answer": False}, {"answer": False}], False),
        ("location", ["(500, 300)", "(140, 115)", "(143, 115)"], (140, 115)),
        ("location", ["(500, 300)", "(140, 115)", "none"], None),
    ],
)
async def test_an_ensemble_votes(provider, parser_url, kind, replies, answer):
    main, *others = (provider("compatible", reply, key=None) for reply in replies)
    voters = [f"compatible:v@{other.url}" for other in others]
    settings = Settings.load(parser_url=parser_url, **main.settings("any", ensemble=voters))
    result = await ask_async("Well?", settings, kind, screen().pixels)
    assert (result.answer, result.votes, result.asked, result.usage.calls) == (answer, 2 * (answer is not None), 3, 3)


@pytest.mark.parametrize(
    ("answer", "settings", "ok", "detail"),
    [
        (in_pixels, {}, True, "hit both"),
        (in_thousandths, {}, False, "answers in 0-1000 coordinates, but is set to pixels. Add --coordinates 1000."),
        (in_thousandths, {"coordinates": "1000"}, True, "hit both"),
        (red_spot, {}, False, "--coordinates unit"),
        (lambda _: "(640, 360)", {"pointing": "coordinates"}, False, "missed"),
        (lambda _: "It is red.", {}, None, "can still point at marks"),
    ],
)
async def test_the_doctor_finds_a_models_coordinate_space(provider, answer, settings, ok, detail):
    reply = lambda request: str(tuple(map(float, at)) if not isinstance(at := answer(request), str) else at)  # noqa: E731
    server = provider("compatible", SAVE, reply, reply)
    model, space = [each async for each in check_models(Settings.load(**server.settings("any", **settings)))]
    assert (model.ok, space.ok) == (True, ok) and detail in space.detail


async def test_the_doctor_checks_every_model(provider):
    main, ground = provider("anthropic"), provider("vllm", *[lambda request: str(in_pixels(request))] * 2, key=None)
    options = {"api_key": "sk-wrong", "ground_model": "vllm:qwen3-vl", "ground_url": ground.url, "pointing": "marks"}
    first, second = [each async for each in check_models(Settings.load(**main.settings("claude-opus-5-6", **options)))]
    assert (first.name, first.ok, second.ok) == ("model", False, False)
    assert "refused the key" in first.detail and "--ground-coordinates pixels" in second.detail


@pytest.mark.parametrize("pointing", ["marks", "coordinates"])
async def test_requests_stay_small_and_keep_the_users_answers(provider, pointing):
    asking = act({"action": "ask_user", "question": "Which?"})
    server, run = session(provider, asking, *[act(click("Save"), reasoning="word " * 40)] * 49, pointing=pointing)
    async with run:
        (await run.step()).effects[0].result = "the blue one"
        for _ in range(49):
            await run.step(screen(64, 64))
    figures = measure(server.requests)
    assert figures["text at step 50 / step 10"] <= 1.3 and figures["text that repeats the last prefix"] > 0.8
    assert len(server.requests) == 50 and "the blue one" in words(server.requests[-1])
