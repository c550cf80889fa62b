import asyncio
import json
from contextlib import aclosing, asynccontextmanager
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from omnitool import Settings
from omnitool.errors import DesktopError, InputError, StorageError
from omnitool.fleet import Fleet, Halt, spread
from tests.support.ray_batch import JOBS
from tests.support.ray_cluster import confined
from tests.support.x11 import free_port


class Book:
    """Keeps the record as a batch of rows does: what may have been committed is never tried again."""

    def __init__(self):
        self.results, self.committing, self.doubtful = {}, set(), set()

    async def finished(self, job, result):
        assert job not in self.results
        self.results[job] = result

    async def answer(self, job, message):
        self.committing.add(job)

    async def lost(self, job, why):
        if job in self.committing:
            self.doubtful.add(job)
        return job not in self.committing


@asynccontextmanager
async def clerk(entered, faults, seat):
    """`faults` maps a worker to the moment at which it fails."""
    moments = iter(range(10**6))

    async def moment():
        await asyncio.sleep(0)
        if next(moments) == faults.get(seat.number):
            raise DesktopError(f"{seat.settings.desktop} is gone")

    async def do(job):
        await moment()
        await seat.ask("about to commit")
        await moment()
        entered.append(job)
        await moment()
        return seat.settings.desktop

    await moment()
    yield do


def run(desktops, worker, jobs, driver):
    asyncio.run(Fleet.of(Settings(), desktops).run(worker, jobs, driver))
    return driver


@given(st.integers(0, 12), st.dictionaries(st.integers(1, 2), st.integers(0, 12)))
def test_whenever_workers_fail_no_job_is_dropped_or_committed_twice(count, faults):
    entered = []
    book = run(4, partial(clerk, entered, faults), range(count), Book())
    assert sorted([*book.results, *book.doubtful]) == list(range(count))
    assert len(entered) == len(set(entered))
    assert set(book.results) <= set(entered)


def test_all_desktops_work_at_once():
    together = asyncio.Barrier(3)

    @asynccontextmanager
    async def worker(seat):
        async def do(job):
            await asyncio.wait_for(together.wait(), 20)
            return seat.settings.desktop

        yield do

    book = run("vnc://a:1, vnc://b:1;OMNIBOX:c", worker, range(6), Book())
    assert set(book.results.values()) == {"vnc://a:1", "vnc://b:1", "omnibox:c"}


def test_with_no_worker_left_the_cause_is_raised_and_results_are_kept():
    book = Book()
    with pytest.raises(DesktopError, match="is gone"):
        run(2, partial(clerk, [], {0: 4, 1: 4}), range(9), book)
    assert sorted(book.results) == [0, 1]


def test_a_job_that_ends_every_worker_stops_the_batch():
    tried = []

    @asynccontextmanager
    async def worker(seat):
        async def do(job):
            await asyncio.sleep(0)
            if job == 0:
                tried.append(seat.number)
                raise DesktopError("poison")

        yield do

    with pytest.raises(DesktopError, match="ended 3 workers"):
        run(8, worker, range(8), Book())
    assert len(tried) == 3


@pytest.mark.parametrize("error", [StorageError("full"), Halt(StorageError("full"))])
def test_nothing_new_starts_once_the_driver_cannot_record(error):
    class Full(Book):
        async def finished(self, job, result):
            raise error

    entered = []
    with pytest.raises(StorageError, match="full"):
        run(2, partial(clerk, entered, {}), range(9), Full())
    assert entered == [0, 1]


def test_a_worker_that_never_starts_does_not_hold_up_the_end():
    @asynccontextmanager
    async def worker(seat):
        if seat.number:
            await asyncio.Event().wait()
        yield lambda job: asyncio.sleep(0, job)

    assert run(3, worker, range(5), Book()).results == {job: job for job in range(5)}


@pytest.mark.parametrize(
    ("desktop", "option", "cause"),
    [
        ("sandbox", "0", "from 1 to"),
        ("sandbox", "99999", "from 1 to"),
        ("sandbox", " , ", "takes a number"),
        ("sandbox", "vnc://a:1,vnc://a:1", "twice"),
        ("sandbox", "2.5", "is not sandbox"),
        ("vnc://a:1", "3", "means sandboxes"),
    ],
)
def test_a_bad_list_of_desktops_is_refused(desktop, option, cause):
    with pytest.raises(InputError, match=cause):
        Fleet.of(Settings(desktop=desktop), option)


@pytest.mark.anyio
async def test_spread_yields_results_as_they_come_and_ends_its_work_when_left():
    ended = []

    async def work(item, settings):
        try:
            return item or await asyncio.Event().wait()
        finally:
            ended.append(item)

    async with aclosing(spread(2)(work, [0, 1, 2], Settings())) as results:
        assert [await anext(results), await anext(results)] == [1, 2]
    assert ended == [1, 2, 0]


def test_on_two_ray_nodes_a_killed_worker_and_a_killed_node_lose_and_repeat_nothing():
    result = confined("-m", "tests.support.ray_batch", capture_output=True, text=True, timeout=240)
    assert result.returncode == 0, result.stderr
    found = json.loads(result.stdout)
    before_commit, after_commit = found["kills"]
    finished = [job for job, _ in found["results"]]
    assert before_commit in finished and after_commit in found["doubtful"]
    assert sorted(finished + found["doubtful"]) == list(range(JOBS))
    assert len(found["entered"]) == len(set(found["entered"])) and set(finished) <= set(found["entered"])
    assert found["farewells"]
    assert not any(had_the_drivers_key for _, had_the_drivers_key in found["results"])


def test_a_cluster_that_is_not_there_is_named_at_once():
    for address, error in ((f"127.0.0.1:{free_port()}", DesktopError), ("local", InputError)):
        with pytest.raises(error, match=address):
            asyncio.run(Fleet.of(Settings(), 1, address).run(partial(clerk, [], {}), [0], Book()))
