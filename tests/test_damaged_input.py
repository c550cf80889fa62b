"""Damaged and odd input ends in a clear error, and never in a wrong action."""

import json
from random import Random

import pytest

from omnitool import Settings
from omnitool.actions import parse_actions
from omnitool.agent.reply import read_reply
from omnitool.ask import ask_about
from omnitool.errors import InputError
from omnitool.executor.risk.shell import in_command
from omnitool.gym.task_file import read_task_file
from omnitool.models.base import UnusableReply
from omnitool.models.locating import read_place
from omnitool.models.space import Space
from omnitool.routines import parse_routine
from tests.support import fuzzing
from tests.support.model_server import Http, act, done
from tests.support.providers import Session, screen


@pytest.mark.parametrize("reader", fuzzing.READERS)
def test_a_sample_of_damage(reader, tmp_path):
    for seed in range(12):
        assert not list(fuzzing.faults(reader, Random(seed), tmp_path)), seed


@pytest.mark.parametrize("number", ["19.90", "1e3", "12345678901234567890.5", "42"])
def test_a_number_given_as_text_is_typed_as_written(number):
    action = f'{{"action": "type", "text": {number}}}'
    assert parse_actions(action)[0].text == read_reply(f'{{"actions": [{action}]}}').actions[0].text == number


def test_other_numbers_stay_numbers():
    actions = '{"action": "click", "target": [0.50, 0.25]}, {"action": "set_cells", "cells": {"A1": 1.50}}'
    click, cells = read_reply(f'{{"actions": [{actions}]}}', Space("unit", (800, 400), (800, 400))).actions
    assert click.target == (400, 100) and json.loads(cells.model_dump_json())["cells"] == {"A1": 1.5}


@pytest.mark.parametrize(
    "action",
    [
        '{"action": "click", "target": "Keep", "target": "Drop"}',
        '{"action": "click", "target": [true, true]}',
        '{"action": "done", "answer": "\\ud800"}',
    ],
)
def test_an_action_that_could_be_misread_is_refused(action):
    with pytest.raises(InputError):
        parse_actions(action)
    with pytest.raises(UnusableReply):
        read_reply(f'{{"actions": [{action}]}}')


@pytest.mark.parametrize("text", ["(500,600), (10,20)", "[100, 200, 30, 20]", "It is not visible; try (10, 20)."])
def test_a_guess_is_no_place(text):
    with pytest.raises(UnusableReply):
        read_place(text)


def test_a_label_is_no_denial():
    assert read_place('{"point_2d": [20, 10], "label": "File not found"}') == (20, 10)


@pytest.mark.parametrize(
    "setting",
    [{"desktop": "vnc://127.0..1:5900"}, {"parser_url": "127.0..1:8000"}, {"run_folder": "~nobody-here/runs"}],
)
def test_a_mistyped_place_is_bad_input(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        Settings.load(**setting)


@pytest.mark.parametrize("text", ["Order #12", "!important", r'"C:\temp\new"'])
def test_a_text_that_yaml_would_change_is_refused(text, tmp_path):
    with pytest.raises(InputError, match=r"line 3.*quotes"):
        parse_routine(f"steps:\n- action: type\n  text: {text}\n")
    (tmp_path / "tasks.yaml").write_text(f"tasks:\n- impossible: true\n  instruction: {text}\n")
    with pytest.raises(InputError, match=r"quotes.*line 3"):
        read_task_file(tmp_path / "tasks.yaml")


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("kind", "reply", "answer"),
    [("answer", "It is 19.90 now.", "It is 19.90 now."), ("answer", act(done("7")), "7"), ("verdict", "No.", False)],
)
async def test_a_question_may_be_answered_in_words(model, kind, reply, answer):
    model.replies = [Http(200, '{"choices": []}'), reply]
    assert (await ask_about(screen(), "Well?", Settings(**model.settings), kind)).answer == answer


def test_expected_texts_become_a_routines_last_steps():
    routine = parse_routine("params: [n]\nsteps: [{action: click, target: Save}]")
    shown, gone = (step.filled({"n": "7"}) for step in routine.expecting(["Saved {n}"], ["Error"]).steps[1:])
    assert (shown.text, shown.gone, gone.text, gone.gone) == ("Saved 7", False, "Error", True)
    with pytest.raises(InputError, match="not in params"):
        routine.expecting(["{m}"], [])


def test_a_long_chain_of_wrappers_is_still_judged():
    assert in_command("sudo " * 4000)


@pytest.mark.anyio
@pytest.mark.parametrize(("model", "is_old"), [("claude-haiku-4-5", True), ("claude-sonnet-5-5", False)])
async def test_bedrock_gets_an_api_version_that_serves_the_model(provider, monkeypatch, model, is_old):
    monkeypatch.setenv("AWS_REGION", "us-east-1")
    server = provider("bedrock", {"actions": [{"action": "done"}]})
    async with Session(**server.settings(f"global.anthropic.{model}", pointing="marks")) as run:
        await run.step()
    assert (server.requests[0]["anthropic_version"] == "bedrock-2023-05-31") == is_old
