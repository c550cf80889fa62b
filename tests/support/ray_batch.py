"""A batch on two Ray nodes, during which a worker is killed before a commit and a whole node after one."""

import asyncio
import json
import os
import signal
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from omnitool import Settings
from omnitool.fleet import Fleet, on_ray
from tests.support.ray_cluster import two_nodes

JOBS = 24


@asynccontextmanager
async def clerk(ledger, seat):
    import ray

    where = ray.get_runtime_context().get_node_id(), os.getpid()

    async def do(job):
        await seat.ask(("begun", *where))
        await seat.ask(("committing", *where))
        with ledger.open("a") as file:
            print(job, file=file)
        await seat.ask(("committed", *where))
        (folder := seat.settings.run_folder / "run").mkdir()
        (folder / "run.json").write_text(json.dumps([job, bool(seat.settings.api_key)]))
        return str(await seat.hand_in(folder))

    yield do
    await seat.ask(("leaving", *where))


class Saboteur:
    def __init__(self, second):
        self.results, self.committing, self.doubtful, self.nodes, self.kills = {}, set(), [], set(), []
        self.farewells = 0
        self._second, self._both_work = second, asyncio.Event()

    async def finished(self, job, result):
        self.results[job] = json.loads(Path(result, "run.json").read_text())

    async def answer(self, job, message):
        stage, node, process = message
        self.farewells += stage == "leaving"
        self.nodes.add(node)
        if len(self.nodes) == 2:
            self._both_work.set()
        await self._both_work.wait()
        if stage == "committing":
            self.committing.add(job)
        elif stage == "begun" and not self.kills and node != self._second.node_id:
            self.kills.append(job)
            os.kill(process, signal.SIGKILL)
        elif stage == "committed" and len(self.kills) == 1 and node == self._second.node_id:
            self.kills.append(job)
            self._second.kill_all_processes(check_alive=False, allow_graceful=False)
            os.kill(process, signal.SIGKILL)

    async def lost(self, job, why):
        self.doubtful += [job] * (job in self.committing)
        return job not in self.committing


def main():
    from tests.support.ray_batch import clerk  # by this name, workers can import it

    on_ray.CPUS_PER_DESKTOP = 0.5  # so that three workers need both nodes
    with two_nodes(cpus=1) as (cluster, second):
        driver, ledger = Saboteur(second), Path("ledger").resolve()
        fleet = Fleet.of(Settings(api_key="stays-here"), 3, cluster.address)
        asyncio.run(fleet.run(partial(clerk, ledger), range(JOBS), driver))
    found = {"entered": list(map(int, ledger.read_text().split())), "results": list(driver.results.values())}
    print(json.dumps(found | {"doubtful": driver.doubtful, "kills": driver.kills, "farewells": driver.farewells}))


if __name__ == "__main__":
    main()
