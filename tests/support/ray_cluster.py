"""A real Ray cluster of two nodes on loopback, which asks nothing of any other address."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).parents[2]


def confined(*arguments, **options):
    """Run Python with a network and processes of its own, so that all of Ray stays local and ends with it."""
    with TemporaryDirectory(prefix="ray", dir="/tmp") as home:  # short, for the sockets in it
        # Even with its statistics off, a head node asks cloud metadata servers where it is, unless it has this file.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        environment = os.environ | {
            "HOME": home,
            **{f"XDG_{kind}_HOME": f"{home}/{kind.lower()}" for kind in ("DATA", "CACHE", "CONFIG")},
            "RAY_TMPDIR": home,
            "PYTHONPATH": str(ROOT),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "off",  # where it would report that they are off
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system: use 127.0.0.1, and do not look for a route out
        }
        # With a /proc of bubblewrap's making, no sandbox could start inside.
        jail = ["unshare", "--map-current-user", "--pid", "--mount-proc", "--kill-child"]
        jail += ["bwrap", "--dev-bind", "/", "/", "--unshare-net", "--tmpfs", "/tmp/.X11-unix"]
        return subprocess.run([*jail, sys.executable, *arguments], env=environment, **options)


@contextmanager
def two_nodes(cpus=1):
    """Call it only in a `confined` process."""
    from ray.cluster_utils import Cluster

    assert os.environ["RAY_USAGE_STATS_REPORT_URL"] == "off"
    node = {"num_cpus": cpus, "node_ip_address": "127.0.0.1"}
    # So that a dead node is noticed in seconds, and not in half a minute.
    quick = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500}
    cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False, "_system_config": quick})
    try:
        yield cluster, cluster.add_node(**node)
    finally:
        for each in cluster.list_all_nodes():
            each.kill_all_processes(check_alive=False, allow_graceful=False)
