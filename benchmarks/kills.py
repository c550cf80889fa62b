"""kill -9 at seeded moments of a run on a Tk form; each run is then resumed with a model that resends what is in doubt.

Usage: python -m benchmarks.kills [FIRST_SEED [COUNT]]
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.support.kills import kill_and_resume
from tests.support.model_server import ModelServer
from tests.support.x11 import Form, Xvnc


def main(first: int = 0, count: int = 50) -> None:
    totals, model = Counter[str](), ModelServer()
    command = [sys.executable, "-m", "omniparserserver", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as parser:
        try:
            assert parser.stdout
            parser_url = parser.stdout.readline().split()[-1]
            for seed in range(first, first + count):
                with Xvnc() as server, tempfile.TemporaryDirectory() as folder:
                    trial = kill_and_resume(Form(server), model, parser_url, Path(folder), seed)
                print(seed, trial, trial.story * (trial.outcome != "done"), file=sys.stderr, flush=True)
                totals.update(
                    kills=1,
                    resumed_to_done=int(trial.outcome == "done"),
                    killed_with_a_result_unknown=int(trial.unknown),
                    a_person_was_asked=trial.asked,
                    actions_done_twice=sum(times > 1 for times in trial.times.values()),
                    actions_never_done=sum(not times for times in trial.times.values()),
                )
        finally:
            parser.terminate()
    print(json.dumps(totals))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
