"""The code agent: in a real sandbox through its helper, and on this machine with a display of the test's own."""

import asyncio
import json
from pathlib import Path

import psutil
import pytest

import omnitool
from omnibox.guest import execution
from omnibox.guest.folder import Folder
from omnitool import wiring
from omnitool.api import run_async
from omnitool.desktop.sandbox.control import Sandbox
from omnitool.executor.person import Control
from omnitool.models.base import Usage
from omnitool.runs.writer import RunWriter
from tests.support.commands import alive, sandbox_processes
from tests.support.model_server import act, done
from tests.support.programs import executor_on
from tests.support.runs import play
from tests.support.x11 import until

pytestmark = pytest.mark.anyio

SECRET = "Tr0ub4dor-horse"


def code(**fields):
    return {"action": "code", **fields}


class Approver:
    def __init__(self, *answers):
        self.answers, self.asked = list(answers), []

    async def approve(self, approval):
        self.asked.append(approval.action)
        return self.answers.pop(0)


@pytest.fixture(scope="module")
def data_home(tmp_path_factory):
    return tmp_path_factory.mktemp("data")


@pytest.fixture(scope="module")
def running_box(data_home):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(data_home))
        box = Sandbox(allow_code=True)
        asyncio.run(box.start())
    yield box
    asyncio.run(box.stop())


@pytest.fixture
async def box(running_box, data_home, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(data_home))
    async with running_box.open() as desktop:
        assert await desktop.guest.comes_alive(30)
    return running_box


@pytest.fixture
def settings(box, model, parser_url):
    return {"desktop": "sandbox", "parser_url": parser_url, "allow_code": True, **model.settings}


async def test_it_works_in_the_guest_through_approval_and_keeps_secrets_out(box, model, settings, monkeypatch):
    monkeypatch.setenv("PIN", SECRET)
    folder = box.places.home / "Documents"
    (folder / "in.txt").write_text(f"pin {SECRET}")
    (folder / "csv.py").write_text("raise SystemExit('imported from the folder')")
    look = {"python": "import csv\nprint(open('in.txt').read())"}
    model.replies = [act(code(task="Tidy up")), look, {"shell": "rm csv.py"}, {"summary": "tidied"}]
    model.replies += [act(code(task="Go on"), done()), {"shell": "rm in.txt"}, act(done())]
    person = Approver(True, False)
    run = await run_async("Clear the desk", omnitool.Settings(**settings, secret=["PIN"]), control=Control(person))

    (first,), (second,) = run.steps[0].effects, run.steps[1].effects
    assert [(ran.exit_code, ran.output) for ran in first.code] == [(0, "pin {secret:PIN}\n"), (0, "")]
    assert "tidied" in first.result and "Clear the desk" in model.prompt(1)
    assert ["rm csv.py" in person.asked[0], "rm in.txt" in person.asked[1], second.guard] == [True, True, "denied"]
    assert (folder / "in.txt").exists() and not (folder / "csv.py").exists()
    files = [path.read_bytes() for path in run.folder.iterdir() if path.is_file()]
    assert not any(SECRET.encode() in data for data in [*files, json.dumps(model.requests).encode()])


async def test_rounds_and_time_are_bounded_and_the_batch_stops(model, settings):
    model.replies = [act(code(task="Spin"), done()), {"python": "while True: pass"}, {"python": "1/0"}, act(done())]
    run = await run_async("Spin", omnitool.Settings(**settings, code_rounds=2, code_seconds=0.8, allow=["code"]))
    (effect,) = run.steps[0].effects
    assert effect.surprise and "did not finish within 2 rounds" in effect.result
    assert effect.code[0].exit_code is None and len(effect.code) == 2


async def test_stop_ends_the_code_in_the_guest(box, model, settings):
    def sleeping():
        return "sleep" in [process.name() for process in alive(sandbox_processes(box.places))]

    model.replies, runs = [act(code(task="Sleep")), {"shell": "sleep 987"}], []
    patient = omnitool.Settings(**settings, allow=["code"], code_seconds=300)
    running = asyncio.create_task(run_async("Sleep", patient, runs.append))
    await until(sleeping)
    running.cancel()
    await asyncio.wait([running])
    await until(lambda: not sleeping())
    assert runs[-1].outcome == "stopped" and runs[-1].steps[0].effects[0].unknown


async def test_no_round_follows_once_the_cost_is_spent(box, settings):
    limited = omnitool.Settings(**settings, max_cost=1, allow=["code"])
    record = RunWriter.create("Spend", limited)

    async def spender(task, run_piece):
        while True:
            record.add_usage(Usage(calls=1, cost=0.6))
            await run_piece(omnitool.actions.Code(python="print(1)"))

    async with box.open() as desktop:
        (effect,) = await play(wiring.make_executor(limited, desktop, record, coder=spender), code(task="Spend"))
    assert len(effect.code) == 2 and "--max-cost" in effect.result


async def test_no_code_runs_here_for_another_desktop_or_unless_enabled(box, xvnc, parser_url):
    touch = code(python=f"open({str(Path('ran').absolute())!r}, 'x')")
    async with executor_on(xvnc, parser_url=parser_url, allow_code=True, allow=["code"]) as executor:
        (on_vnc,) = await play(executor, touch)
    async with box.open() as desktop:  # its helper would run it
        (off,) = await play(wiring.make_executor(omnitool.Settings(parser_url=parser_url), desktop), touch)
    assert "code is off" in on_vnc.result and "code is off" in off.result and not Path("ran").exists()


async def test_on_the_own_machine_each_piece_needs_a_person_and_gets_no_keys(xvnc, parser_url, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("SOME_API_KEY", "abc")
    settings = omnitool.Settings(desktop=f"local{xvnc.display}", parser_url=parser_url, allow_code=True)
    control, show = Control(), code(shell='echo "[$SOME_API_KEY]$DISPLAY" | tee shown')
    async with omnitool.open_desktop(settings) as desktop:
        executor = wiring.make_executor(settings, desktop, oversight=wiring.make_oversight(settings, control))
        (unattended,) = await play(executor, code(python="print(1)"))
        assert unattended.guard == "unattended" and not unattended.code
        control.person = Approver(True, True, True)
        shown, failed = await play(executor, show, code(shell="exit 3"), show)
        assert shown.code[0].output == Path("shown").read_text() == f"[]{xvnc.display}\n"
        assert failed.surprise and "exit code 3" in failed.result

        sleeping = asyncio.create_task(play(executor, code(shell="echo $$ > part; mv part pid; exec sleep 987")))
        await until(Path("pid").exists)
        process = psutil.Process(int(Path("pid").read_text()))
        sleeping.cancel()
        await until(lambda: not alive([process]))


def test_a_flood_of_output_is_ended(tmp_path):
    ran = execution.run("while True: print('x' * 2**20)", 60, tmp_path)
    assert ran["exit_code"] not in (0, None) and ran["output"].endswith("over 64 MB]")


def test_the_listing_of_files_survives_a_circle_of_links_and_a_hidden_tree(tmp_path):
    (tmp_path / "circle").symlink_to("circle")
    (tmp_path / ".git").mkdir()
    (tmp_path / ".git/HEAD").touch()
    (tmp_path / "a.txt").touch(0o600)
    Folder(tmp_path).write("a.txt", b"new")
    assert Folder(tmp_path).sizes() == {"a.txt": 3} and (tmp_path / "a.txt").stat().st_mode & 0o777 == 0o600
