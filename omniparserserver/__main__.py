"""python -m omniparserserver: serve OmniParser's API, with OmniParser's flags."""

import argparse
import ipaddress
import os
import secrets
import socket
from pathlib import Path
from typing import TYPE_CHECKING

from omniparserserver import BOX_THRESHOLD
from omnitool.errors import InputError

if TYPE_CHECKING:
    from omniparserserver.pipeline import Pipeline


def _flags() -> argparse.ArgumentParser:
    flags = argparse.ArgumentParser(prog="python -m omniparserserver", description="Serve the screen parser.")
    flags.add_argument("--host", default="127.0.0.1", help="beyond loopback, clients need OMNITOOL_PARSER_TOKEN")
    flags.add_argument("--port", type=int, default=8000)
    flags.add_argument("--BOX_TRESHOLD", type=float, default=BOX_THRESHOLD, help="0 to 1; higher keeps fewer controls")
    taught = os.environ.get("OMNITOOL_ICON_FOLDER") or None
    flags.add_argument(
        "--icon-folder", "--icon_folder", type=Path, default=taught, help="named crops of your own icons"
    )
    theirs = flags.add_argument_group("OmniParser's own weights, in place of the built-in models")
    theirs.add_argument("--som_model_path", type=Path)
    theirs.add_argument("--caption_model_name", default="florence2")
    theirs.add_argument("--caption_model_path", type=Path)
    theirs.add_argument("--device", default="cpu", help="for these weights; the built-in models run on the CPU")
    return flags


def _pipeline(options: argparse.Namespace) -> "Pipeline":
    from omniparserserver.omniparser.captioner import Captioner
    from omniparserserver.omniparser.detector import IconDetector
    from omniparserserver.pipeline import Pipeline

    if not 0 <= options.BOX_TRESHOLD <= 1:
        raise InputError("--BOX_TRESHOLD must lie between 0 and 1.")
    if options.icon_folder and options.caption_model_path:
        raise InputError("--icon-folder teaches the built-in icon namer, so it cannot go with --caption_model_path.")
    find_controls = name_icons = None
    if options.som_model_path:
        find_controls = IconDetector(options.som_model_path, options.device, options.BOX_TRESHOLD).detect
    if options.caption_model_path:
        name_icons = Captioner(options.caption_model_name, options.caption_model_path, options.device).caption
    return Pipeline(options.BOX_TRESHOLD, options.icon_folder, find_controls, name_icons)


def _serve(options: argparse.Namespace) -> None:
    import uvicorn

    from omniparserserver.app import create_app

    pipeline = _pipeline(options)
    try:
        family = socket.AF_INET6 if ":" in options.host else socket.AF_INET
        listener = socket.create_server((options.host, options.port), family=family)
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on {options.host}:{options.port}: {error}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address, port = listener.getsockname()[:2]
    token = os.environ.get("OMNITOOL_PARSER_TOKEN", "").strip()
    if not token and not ipaddress.ip_address(address).is_loopback:
        token = secrets.token_urlsafe(24)
        print(f"Other machines can reach this address, so clients need OMNITOOL_PARSER_TOKEN={token}")
    app = create_app(pipeline, token)
    print(f"The parser is ready at http://{f'[{address}]' if ':' in address else address}:{port}", flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


def main() -> None:
    flags = _flags()
    try:
        _serve(flags.parse_args())
    except InputError as error:
        flags.exit(error.exit_code, f"Error: {error}\n")


if __name__ == "__main__":
    main()
