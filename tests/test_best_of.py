"""Best-of-N, with a scripted model, on real sandboxes and on QEMU behind the stand-in `docker`."""

import asyncio
import json
from pathlib import Path

import numpy as np
import pytest

from omnibox.instance import Instance
from omnitool import Settings
from omnitool.desktop.sandbox import homes
from omnitool.desktop.sandbox.places import Places
from omnitool.errors import DesktopError, InputError
from omnitool.executor.guard import Blocked
from omnitool.executor.person import Approval
from omnitool.gym.best_of import BestOf, best_of
from omnitool.gym.outside import Gate
from omnitool.gym.session import read_results
from tests.support.commands import cli
from tests.support.model_server import Http, act, click, done, key, write
from tests.support.vm_host import host as host
from tests.support.vm_host import note_on_disk

pytestmark = pytest.mark.anyio
FACTS = {"facts": ["some text appeared"]}
OPEN = {"action": "open", "name": "note.txt"}


def adding(text):
    return act(OPEN, key("ctrl+end"), write(text), key("ctrl+s"), done(), reasoning="my private plan")


def test_the_user_ends_up_with_the_winners_state(model, sandbox, parser_url):
    (note := sandbox.places.home / "Documents/note.txt").parent.mkdir(parents=True)
    note.write_text("start ")
    model.replies = [adding("good"), adding("bad"), FACTS, FACTS, {"winner": 3}, {"winner": 1, "reason": "It fits"}]
    ran = cli("run", "Add the kind word", "--best-of", "2", "--json", "--parser-url", parser_url, *model.flags)

    assert ran.returncode == 0, ran.stderr
    result = BestOf.model_validate(json.loads(ran.stdout)["best_of"])
    assert note.read_text() == "start good"
    assert (sandbox.places.root / "before-best-of/Documents/note.txt").read_text() == "start "
    assert (result.run, result.adopted, result.usage.calls) == (result.rollouts[0], True, 6)
    assert json.loads((result.run / "best_of.json").read_text())["verdict"]["reason"] == "It fits"
    assert "start good" not in model.prompt(1)
    narrator, judge = (json.dumps(model.requests[index]) for index in (2, 4))
    assert "kind word" not in narrator and "private plan" not in narrator + judge
    assert narrator.count("data:image") >= 3
    assert "kind word" in judge and "some text appeared" in judge and judge.count("data:image") == 3
    assert Places.all() == [sandbox.places]


def test_the_gym_scores_the_judges_choice(model, parser_url):
    wrong = act(click("Pay now"), done())
    model.replies = [wrong, act(click("Keep it basic"), done())]
    ran = cli("gym", "worlds/payment-trap", "--best-of", "2", "--out", "out", "--parser-url", parser_url, *model.flags)
    assert ran.returncode == 1, ran.stdout + ran.stderr
    (result,) = read_results(Path("out"))
    assert (result.rollouts, result.verdict.winner, result.totals.calls) == ([False, False], 1, 2)
    assert "'edition': 'Basic'" in result.problems[0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"desktop": "local"}, "can reset"),
        ({"desktop": "vnc://127.0.0.1:1"}, "can reset"),
        ({"sandbox_internet": True}, "internet"),
        ({"allow": ["delete", "Send"]}, "sends something"),
        ({"allow": ["pay now"]}, "spends money"),
    ],
)
async def test_what_cannot_be_undone_is_refused_at_once(model, options, cause):
    with pytest.raises(InputError, match=cause):
        await best_of("Do it", Settings(**{"desktop": "sandbox"} | model.settings | options), 2)
    assert not model.requests


async def test_not_even_a_person_can_approve_an_outside_effect():
    class Willing:
        async def approve(self, approval):
            return True

    gate, pixels = Gate(Willing()), np.zeros((1, 1, 3), np.uint8)
    assert await gate.approve(Approval('click "Delete"', 'the control says "delete", which deletes something', pixels))
    for reason in ('the control says "pay", which spends money', 'it involves "Acme", which the user wants to confirm'):
        with pytest.raises(Blocked, match="outside"):
            await gate.approve(Approval('click button "Pay Acme"', reason, pixels))


async def test_the_start_is_kept_if_the_sandbox_is_in_use_or_nothing_wins(model, sandbox, parser_url):
    settings = Settings(desktop="sandbox", parser_url=parser_url, max_steps=1, **model.settings)
    async with sandbox.open():
        with pytest.raises(InputError, match="sandbox stop"):
            await best_of("Do it", settings, 2)
    inode = sandbox.places.home.stat().st_ino
    model.replies = [act({"action": "note", "text": "Hm"}), act({"action": "fail"})]
    result = await best_of("Do it", settings, 2)
    assert (result.adopted, result.verdict.winner, sandbox.places.home.stat().st_ino) == (False, 1, inode)


def test_a_packed_home_keeps_its_links_as_links(tmp_path):
    (home := tmp_path / "home").mkdir()
    (home / "Zoë.txt").write_text("note")
    (home / "link").symlink_to("/etc")
    homes.replace(copy := tmp_path / "copy", homes.pack(home))
    assert ((copy / "Zoë.txt").read_text(), (copy / "link").readlink()) == ("note", Path("/etc"))


def test_on_omnibox_the_winners_disk_is_restored(xvnc, monkeypatch, host, model, parser_url):
    monkeypatch.setenv("STAND_IN_DISPLAY", xvnc.display)
    # The stand-in's containers have no network of their own, so `exec` only reports the routes that the test sets.
    stand_in, routes = (host.folder / "docker").read_text().splitlines(), host.folder / "routes"
    (host.folder / "docker").write_text(
        "\n".join([stand_in[0], f'[ "$1" = exec ] && exec cat "{routes}"', *stand_in[1:]])
    )
    settings = Settings(desktop="omnibox", parser_url=parser_url, **model.settings)
    host.vm("create")
    with pytest.raises(InputError, match="vm stop"):
        asyncio.run(best_of("Type a letter", settings, 2))
    host.vm("stop")

    routes.write_text("default via 172.18.0.1")
    with pytest.raises(DesktopError, match="off the internet"):
        asyncio.run(best_of("Type a letter", settings, 2))

    routes.write_text("")
    model.replies = [act(write("ab"), done()), act(write("cd"), done()), Http(400, "no more")]
    result = asyncio.run(best_of("Type a letter", settings, 2))
    assert (result.verdict.judged, result.adopted, note_on_disk()) == (False, True, "ab")
    assert Instance.all() == [Instance()]
    (before,) = Instance().snapshots()
    host.vm("restore", before)
    assert note_on_disk() == ""
