"""The parser on Ray Serve: the same HTTP API, behind as many replicas as the load needs.

python -m omniparserserver.ray_serve --ray HOST:PORT [--host] [--port] [--min-replicas] [--max-replicas]
"""

import argparse
import ipaddress
import logging
import os
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from omniparserserver.admission import MAX_REQUESTS
from omnitool.errors import InputError, how_to_add

NAME = "omniparser"


def build(arguments: Mapping[str, Any]) -> Any:
    """The application, for `serve.run` or a Serve config file."""
    from ray import serve

    replicas = {
        "min_replicas": int(arguments.get("min_replicas", 1)),
        "max_replicas": int(arguments.get("max_replicas", 8)),
        "target_ongoing_requests": 2,  # one being parsed, and one ready
    }

    def make_app() -> Any:
        from omniparserserver.app import create_app
        from omniparserserver.pipeline import Pipeline

        icons = arguments.get("icon_folder")
        token = arguments.get("token") or os.environ.get("OMNITOOL_PARSER_TOKEN", "").strip()
        if not token and not arguments.get("loopback"):  # a Serve config file listens everywhere by default
            raise InputError("Other machines may reach this parser, so it needs OMNITOOL_PARSER_TOKEN.")
        return create_app(Pipeline(icon_folder=Path(icons) if icons else None), token)

    @serve.deployment(
        autoscaling_config=replicas,
        max_ongoing_requests=MAX_REQUESTS // 2,
        ray_actor_options={"num_cpus": float(arguments.get("cpus", 1))},
        logging_config={"enable_access_log": False},
    )
    @serve.ingress(make_app)
    class Parser:
        pass

    return Parser.bind()  # type: ignore[attr-defined]


def _flags() -> argparse.ArgumentParser:
    flags = argparse.ArgumentParser(prog="python -m omniparserserver.ray_serve", description="Deploy the parser.")
    flags.add_argument("--ray", default="auto", metavar="ADDRESS", help="a running cluster")
    flags.add_argument("--host", default="127.0.0.1", type=ipaddress.ip_address, help="on every node")
    flags.add_argument("--port", type=int, default=8000)
    flags.add_argument("--min-replicas", type=int, default=1)
    flags.add_argument("--max-replicas", type=int, default=8)
    flags.add_argument("--cpus", type=float, default=1, help="for each replica")
    flags.add_argument("--icon-folder", help="named crops of your own icons, at this path on every node")
    flags.add_argument("--remove", action="store_true", help="take the parser off the cluster")
    return flags


def main() -> None:
    flags = _flags()
    options = flags.parse_args()
    if not 1 <= options.min_replicas <= options.max_replicas or options.cpus <= 0:
        flags.error("give at least one replica, no more than --max-replicas, and a share of a CPU above 0")
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
        from ray import serve

        ray.init(options.ray, logging_level=logging.ERROR, log_to_driver=False)
    except ImportError:
        flags.exit(2, f"Error: This needs Ray. {how_to_add('ray')}\n")
    except (OSError, ValueError) as error:
        flags.exit(4, f"Error: Cannot join the Ray cluster at {options.ray}: {error}\n")
    if options.remove:
        serve.delete(NAME)
        return
    token = os.environ.get("OMNITOOL_PARSER_TOKEN", "").strip()
    running = bool(serve.status().proxies)  # then it keeps the address that it has
    if not token and (running or not options.host.is_loopback):
        token = secrets.token_urlsafe(24)
        print(f"Other machines may reach this parser, so clients need OMNITOOL_PARSER_TOKEN={token}")
    serve.start(proxy_location="EveryNode", http_options={"host": str(options.host), "port": options.port})
    serve.run(build(vars(options) | {"token": token, "loopback": not token}), name=NAME)
    place = "at the address that Ray Serve had already" if running else f"on port {options.port} of every node"
    print(f"The parser is ready {place}, until it is taken off with --remove.")


if __name__ == "__main__":
    main()
