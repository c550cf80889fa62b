"""A secret is typed, and is nowhere else: in no text, and in no picture."""

import base64
import json
import logging
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz import fuzz

import omnitool
from omnitool import wiring
from omnitool.executor.masking import Masker
from omnitool.executor.person import Control
from omnitool.executor.secrets import Secret, Secrets
from omnitool.images import decode_image
from omnitool.screen import Box, Element, Screen, Word
from tests.support.model_server import Http, act, click, done, write
from tests.support.runs import WAIT, Someone, executor_on, play, resume, run_on, story
from tests.support.x11 import wait_for

pytestmark = pytest.mark.anyio
VALUE = "Zq7#vKw9-Tx4mB"
IN_TOKEN_FIELD = Box(816, 90, 936, 102)


@pytest.fixture(autouse=True)
def _in_the_environment(monkeypatch):
    monkeypatch.setenv("PW", VALUE)


def gives_away(text, value=VALUE):
    """Whether six characters in a row stand there, or nearly."""
    pieces = (value[start : start + 6].lower() for start in range(len(value) - 5))
    return len(text) >= 6 and any(fuzz.partial_ratio(piece, text.lower()) > 80 for piece in pieces)


async def legible(pixels, value=VALUE):
    screen = await wiring.make_parser(omnitool.Settings()).parse(pixels)
    return [element.text for element in screen.elements if gives_away(element.text, value)]


async def assert_nowhere(run, model):
    requests = json.dumps(model.requests)
    sent = {base64.b64decode(data) for data in re.findall(r"base64,([^\"]+)", requests)}
    saved = {path.read_bytes() for path in run.folder.glob("*.png")}
    assert sent and saved
    for picture in sent | saved:
        assert not await legible(decode_image(picture))
    texts = [path.read_text() for path in run.folder.rglob("*.json*")] + [requests]
    for text in texts:
        assert not any(VALUE[start : start + 7] in text for start in range(len(VALUE) - 6))
    assert not any(gives_away(item["content"]) for step in run.steps for item in step.elements)


async def test_a_secret_is_typed_and_is_in_no_request_log_or_file(form, model, caplog):
    caplog.set_level(logging.DEBUG)
    form.tell("login")
    control = Control()
    control.tell(f"Use {VALUE}")
    typing = act(write("{secret:PW}", target="Token"))
    run = await run_on(form, model, typing, act(done()), secret=["PW=Token"], control=control)
    assert (run.outcome, form.tell("read")["Token"]) == ("done", VALUE), story(run)
    assert "Use {secret:PW}" in model.prompt(0)
    assert VALUE not in caplog.text
    await assert_nowhere(run, model)


async def test_only_the_right_field_takes_it_unasked(form):
    form.tell("login")
    async with executor_on(form, secret=["PW"]) as executor:
        await play(executor, write("", target="Name"))
        for wrong in ({"target": "Name"}, {"target": "Password hint"}, {}):
            (effect,) = await play(executor, write("{secret:PW}", **wrong))
            assert effect.guard == "unattended"
        assert (await play(executor, write("\t{secret:PW}", target="Password")))[0].guard == "unattended"
        assert "no secret named HOME" in (await play(executor, write("{secret:HOME}", target="Password")))[0].result
        assert not any(value for name, value in form.tell("read").items() if name != "event")
        await play(executor, click("Password"), write("{secret:PW}"))
    assert form.tell("read")["Password"] == VALUE


@pytest.mark.parametrize("value", [VALUE, "lI1|O0oQ-rnm;:,.'`Il1|0OrnlI"], ids=["plain", "misread and scrolled"])
async def test_it_is_painted_over_wherever_a_program_shows_it(form, monkeypatch, value):
    monkeypatch.setenv("PW", value)
    form.tell("login")
    async with executor_on(form, secret=["PW=Token"]) as executor:
        await play(executor, write("{secret:PW}", target="Token"))
        view = executor.eyes.view
        for command in ("read", "select"):
            before = view.frame()
            form.tell(command)
            await view.settle(before, patience=4 * (command == "select"))
            screen = (await executor.look()).screen
            assert IN_TOKEN_FIELD.crop(view.pixels).std() > 20
            assert IN_TOKEN_FIELD.crop(screen.pixels).std(axis=(0, 1)).max() < 1
            assert not gives_away(screen.listing(), value) and "{secret:PW}" in screen.listing()


async def test_it_is_painted_over_in_a_title_bar_twice_on_a_line_and_across_a_line_break(form):
    form.xvnc.launch("openbox")
    form.tell(f"say Key {VALUE} or {VALUE} and {VALUE[:7]}/ {VALUE[7:]} too")
    form.tell(f"title Signed in with {VALUE}")
    wait_for(lambda: form.tell("where") and form.details("where")[-1]["at"] != [20, 20])
    async with executor_on(form, secret=["PW"]) as executor:
        await play(executor, {"action": "expect", "text": "Signed in"})
        sight = await executor.look()
    assert len(await legible(sight.frame.pixels)) >= 3
    assert not await legible(sight.screen.pixels) and not await legible(sight.screen.marked)
    assert not gives_away(json.dumps(sight.screen.to_wire()))


async def test_a_secret_answer_is_typed_and_stays_hidden_after_a_resume_though_its_value_is_gone(form, model):
    form.tell("login")
    ask = act({"action": "ask_user", "question": "Your token?", "secret": True})
    replies = ask, act(write("{secret:ANSWER_1}", target="Token")), Http(400)
    run = await run_on(form, model, *replies, control=Control(Someone(VALUE, True)))
    assert (run.outcome, form.tell("read")["Token"]) == ("error", VALUE), story(run)
    assert "type {secret:ANSWER_1}" in model.prompt(1)
    form.tell("shift")
    run = await resume(run, model, act(WAIT, done()))
    assert run.outcome == "done"
    await assert_nowhere(run, model)


def test_a_caption_or_a_word_like_the_secret_is_left_alone():
    pixels = np.zeros((40, 300, 3), np.uint8)
    texts = [
        Element("text", Box(0, 0, 99, 20), text, (Word(text, Box(0, 0, 99, 20)),)) for text in ("Password:", "Pass")
    ]
    screen = Screen(pixels, tuple(texts), pixels)
    assert Masker(Secrets([Secret("PW", "Password1!")])).mask(screen).elements == screen.elements


@given(st.text("aB7\"'\\.*{}$é密", min_size=8), st.text("aB7{}: "))
def test_scrubbing_leaves_no_spelling_of_it_and_can_be_done_twice(value, around):
    secrets = Secrets([Secret("PW", value)])
    once = secrets.scrub(f"{around} {value} {json.dumps(value)} {value!r}")
    assert value not in once.replace("{secret:PW}", " ")
    assert once.count("{secret:PW}") >= 3 and secrets.scrub(once) == once


@pytest.mark.parametrize(
    "options", [{"secret": [VALUE]}, {"secret": [f"PW={VALUE}"]}, {"secret": ["PW"], "expect": [VALUE]}]
)
def test_a_value_in_an_option_is_refused_and_not_repeated(options):
    with pytest.raises(omnitool.InputError) as refusal:
        wiring.make_oversight(omnitool.Settings(**options))
    assert VALUE not in str(refusal.value)
