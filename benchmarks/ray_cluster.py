"""The real commands on a two-node Ray cluster on loopback, with the second node killed in mid-batch.

python -m benchmarks.ray_cluster [serve] [gym] [rows] [rollouts]
"""

import asyncio
import base64
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import psutil
import requests

from benchmarks.fleet import TASK, slow_model
from omnitool import Settings, wiring
from omnitool.gym.best_of import best_of
from omnitool.images import encode_png
from omnitool.runs.reader import read_run
from tests.support.commands import OMNITOOL
from tests.support.invoices import EXAMPLE
from tests.support.made_runs import page
from tests.support.model_server import ModelServer, act, done, key, write
from tests.support.ray_cluster import confined, two_nodes
from tests.support.x11 import free_port, wait_for


def workers_of(node):
    raylet = psutil.Process(node.all_processes["raylet"][0].process.pid)
    found = []
    for child in raylet.children():
        with suppress(psutil.Error):
            found += [child] * " ".join(child.cmdline()).startswith("ray::Outpost")
    return found


def kill(node):
    workers = workers_of(node)
    sizes = ", ".join(f"{worker.memory_full_info().pss / 2**20:.0f} MB" for worker in workers)
    for worker in workers:
        worker.kill()
    node.kill_all_processes(check_alive=False, allow_graceful=False)
    print(f"  killed a node with {len(workers)} workers ({sizes})", flush=True)


def serve():
    with two_nodes(cpus=1) as (cluster, _):
        port, body = free_port(), {"base64_image": base64.b64encode(encode_png(page().pixels)).decode()}
        flags = ["--ray", cluster.address, "--port", str(port), "--min-replicas", "2"]
        deploy = [sys.executable, "-m", "omniparserserver.ray_serve", *flags]
        subprocess.run(deploy, env=os.environ | {"OMNITOOL_PARSER_TOKEN": "for-the-benchmark"}, check=True)

        def parse(_, token="for-the-benchmark"):
            headers = {"Authorization": f"Bearer {token}"}
            return requests.post(f"http://127.0.0.1:{port}/parse/", json=body, headers=headers, timeout=60)

        def read_right(count):
            with ThreadPoolExecutor(4) as clients:
                return f"{sum('Name:' in reply.text for reply in clients.map(parse, range(count)))} of {count}"

        print(f"serve: {read_right(20)} screens read; a wrong token gets {parse(0, 'wrong').status_code}")
        subprocess.run([*deploy, "--remove"], check=True)
        print(f"  once removed: {parse(0).status_code}")


def gym(tasks=6):
    with two_nodes(cpus=1) as (cluster, second), slow_model(tasks) as model:
        flags = ["--seeds", str(tasks), "--desktops", "2", "--ray", cluster.address, "--out", "gym", "--json", *model]
        with subprocess.Popen([*OMNITOOL, "gym", TASK, *flags], stdout=subprocess.PIPE) as command:
            results = Path("gym/results.jsonl")
            wait_for(lambda: results.exists() and workers_of(second), 180)
            time.sleep(4)  # into the next task
            before = results.read_text().splitlines()
            kill(second)
            json.load(command.stdout)
        lines = results.read_text().splitlines()
        found = list(map(json.loads, lines))
        whole = sum(read_run(result["run"]).outcome == "done" for result in found)
        kept = lines[: len(before)] == before
        print(
            f"gym: {sum(result['passed'] for result in found)} of {tasks} passed, {len(found)} results, "
            f"{whole} run folders at the driver; the {len(before)} from before the kill kept: {kept}"
        )


def rows(count=30):
    """Each sandbox has the example invoice program, with a database of its own."""
    databases = []
    for number in (1, 2):
        places = wiring.sandbox(Settings(desktop=f"sandbox:fleet-{number}")).places
        places.kit.mkdir(parents=True)
        shutil.copy(EXAMPLE / "invoices.py", places.kit)
        (places.kit / "start.sh").write_text("python3 /opt/kit/invoices.py --database $HOME/invoices.db &\n")
        databases.append(places.home / "invoices.db")
    lines = (f"{number:05},O'Brien {number},Köln,{number}.50,no" for number in range(1, count + 1))
    Path("rows.csv").write_text("\n".join(["number,customer,city,amount,paid", *lines]))

    def entered():
        found = []
        for path in filter(Path.exists, databases):
            with closing(sqlite3.connect(path)) as database, suppress(sqlite3.OperationalError):
                found += [row[0] for row in database.execute("select number from invoices")]
        return found

    with two_nodes(cpus=1) as (cluster, second):
        flags = ["--rows", "rows.csv", "--desktops", "2", "--ray", cluster.address, "--json"]
        play = [*OMNITOOL, "play", str(EXAMPLE / "enter-invoice.yaml"), *flags]
        with subprocess.Popen(play, stdout=subprocess.PIPE) as command:
            wait_for(lambda: len(entered()) >= count // 3 or command.poll() is not None, 300)
            kill(second)
            said = json.load(command.stdout)
        again = json.loads(subprocess.run(play, stdout=subprocess.PIPE).stdout)
    print(
        f"rows: {said['done']} done and {said['check']} to check of {count}; after the same command again, "
        f"{again['done']} and {again['check']}. The programs hold {len(entered())}, {len(set(entered()))} different."
    )


def rollouts():
    (note := wiring.sandbox(Settings()).places.home / "Documents/note.txt").parent.mkdir(parents=True)
    note.write_text("start ")
    model, opening = ModelServer(), [{"action": "open", "name": "note.txt"}, key("ctrl+end")]
    model.replies = [act(*opening, write(word), key("ctrl+s"), done(word)) for word in ("one", "two")]
    model.replies += [{"facts": ["text appeared"]}] * 2 + [{"winner": 2, "reason": "scripted"}]
    with two_nodes(cpus=1) as (cluster, _):
        settings = Settings(desktop="sandbox", **model.settings)
        result = asyncio.run(best_of("Add a word", settings, 2, desktops=2, ray=cluster.address))
    print(f"rollouts: the winner typed {read_run(result.run).answer!r}, and the user's file says {note.read_text()!r}")


PARTS = {"serve": serve, "gym": gym, "rows": rows, "rollouts": rollouts}

if __name__ == "__main__":
    if sys.argv[1:2] == ["--confined"]:
        PARTS[sys.argv[2]]()
    else:
        for part in sys.argv[1:] or PARTS:
            with tempfile.TemporaryDirectory() as scratch:
                confined("-m", "benchmarks.ray_cluster", "--confined", part, cwd=scratch, check=True)
