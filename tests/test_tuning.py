"""Tuning's rules, on made-up episodes whose outcome follows the parameters. benchmarks/gym.py tunes on real ones."""

import asyncio
import json
from pathlib import Path
from random import Random
from time import monotonic

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from omnitool import Settings
from omnitool.actions import Key, Type
from omnitool.desktop.view import View
from omnitool.errors import InputError
from omnitool.executor import patience
from omnitool.gym import catalogue, promotion, tuning
from omnitool.gym.episode import Result
from omnitool.runs.step import Totals
from omnitool.settings import tuned
from tests.support.commands import assert_refused, cli

pytestmark = pytest.mark.anyio
PLAN = tuning.Plan(tasks=["worlds"], model=None, seed=0, seeds=1, population=5)


def arena(outcome, played, false_start=False):
    async def spread(work, episodes, settings):
        for episode in episodes:
            played.append(episode)
            passed, seconds = outcome(episode)
            if len(played) == 1 and false_start:
                yield Result.of(episode)
                continue
            facts = {"passed": passed, "totals": Totals(steps=2, seconds=seconds), "setup": episode.setup(settings)}
            yield Result.of(episode, outcome="done", **facts)

    return tuning.Arena(catalogue.choose(["worlds"]), Settings(), Path("tuning"), spread, with_model=False)


def hasty_is_quick(episode):
    return episode.tuning["validation_s"] >= 0.15, 1 + 10 * episode.tuning["validation_s"]


async def test_values_evolve_are_promoted_on_unseen_seeds_and_can_be_undone():
    played, defaults = [], tuned.current()
    await tuning.evolve(arena(hasty_is_quick, played, false_start=True), PLAN, 3, print)
    history = await tuning.evolve(arena(hasty_is_quick, played), PLAN, 6, print)
    assert len(played) == 6 * 6 * 4 + 1
    assert 0.15 <= history.best["validation_s"] < 0.2
    assert history.best["drawn_s"] == defaults["drawn_s"]
    assert tuning.History.read(Path("tuning")) == history
    assert tuned.current() == defaults

    trial = []
    gains, evidence = await promotion.promote(arena(hasty_is_quick, trial), history)
    assert gains and tuned.current() == history.best
    assert not {episode.task.seed for episode in trial} & {episode.task.seed for episode in played}
    (moved,) = (row for row in tuned.drift() if row.name == "validation_s")
    assert (moved.generation, moved.evidence, moved.share < 0) == (6, evidence, True)
    assert evidence in cli("tune", "--show").stdout
    assert "validation_s" in cli("tune", "--undo").stdout
    assert tuned.current() == defaults
    assert_refused(cli("tune", "--undo"), 2, "no promotion")


@pytest.mark.parametrize(
    "outcome",
    [
        lambda episode, number: (True, Random(number).uniform(1, 3)),
        lambda episode, number: (episode.label == "in force" or number > 2, 3 if episode.label == "in force" else 1),
        lambda episode, number: (True, 2 if episode.label == "in force" else 1.99),
    ],
    ids=["noise", "quicker but fails once", "a trifle"],
)
async def test_no_gain_is_not_promoted(outcome, monkeypatch):
    # The drawn seeds order the episodes, and by design noise passes the sign test in up to one draw in twenty.
    monkeypatch.setattr(promotion.secrets, "randbelow", lambda limit: 0)
    history = tuning.History(plan=PLAN, start=tuned.current() | {"quiet_s": 0.05})
    played = []
    gains, _ = await promotion.promote(arena(lambda episode: outcome(episode, len(played)), played), history)
    assert not gains and not tuned.promotions()
    assert tuning.History.read(Path("tuning")).trials[0].startswith("refused")


@given(st.integers())
def test_no_candidate_leaves_its_bounds(seed):
    values, random = {name: parameter.default for name, parameter in tuned.PARAMETERS.items()}, Random(seed)
    for _ in range(20):
        values = tuning.mutate(values, random, with_model=True)
        assert all(tuned.PARAMETERS[name].low <= value <= tuned.PARAMETERS[name].high for name, value in values.items())


def test_stored_values_are_clamped_and_a_damaged_file_is_named():
    values = {"quiet_s": 99, "icon_match": 0, "max_steps": 1}
    tuned.store([tuned.Promotion(values=values, generation=1, promoted="", evidence="", folder="")])
    assert (tuned.value("quiet_s"), tuned.value("icon_match"), "max_steps" in tuned.current()) == (0.3, 0.9, False)
    tuned.path().write_text(json.dumps({"format_version": 2, "promotions": []}))
    with pytest.raises(InputError, match=r"tuned\.json"):
        tuned.value("quiet_s")


async def test_episodes_side_by_side_have_their_own_values():
    async def episode(quiet):
        with tuned.using({"quiet_s": quiet}):
            await asyncio.sleep(0)
            return await asyncio.to_thread(tuned.value, "quiet_s")

    assert await asyncio.gather(episode(0.05), episode(0.2)) == [0.05, 0.2]


async def test_the_view_and_the_executor_use_promoted_values():
    values = {"quiet_s": 0.3, "validation_s": 0.7, "glance_s": 0.9}
    tuned.store([tuned.Promotion(values=values, generation=1, promoted="", evidence="", folder="")])
    assert (patience.quiet(Type(text="a"), Key(keys="enter")), patience.glance()) == (0.7, 0.9)
    view, began = View(), monotonic()
    view.show(np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8))
    await view.still()
    assert monotonic() - began >= 0.3
