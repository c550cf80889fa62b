"""python -m omniparserserver: serve OmniParser's API, with OmniParser's flags."""

import argparse
import socket
import sys

_WEIGHT_FLAGS = ("som_model_path", "caption_model_name", "caption_model_path")


def main() -> None:
    flags = argparse.ArgumentParser(prog="python -m omniparserserver", description="Serve the screen parser.")
    flags.add_argument("--host", default="127.0.0.1")
    flags.add_argument("--port", type=int, default=8000)
    flags.add_argument("--device", default="cpu", help="accepted for OmniParser's sake; the parser runs on the CPU")
    for name in _WEIGHT_FLAGS:
        flags.add_argument(f"--{name}", help="accepted for OmniParser's sake; the built-in models are used")
    flags.add_argument("--BOX_TRESHOLD", type=float, default=0.05, help="0 to 1; higher keeps fewer icons")
    options = flags.parse_args()
    if not 0 <= options.BOX_TRESHOLD <= 1:
        flags.exit(2, "--BOX_TRESHOLD must lie between 0 and 1.\n")
    if options.device != "cpu" or any(getattr(options, name) for name in _WEIGHT_FLAGS):
        print("Using the built-in models on the CPU; OmniParser's weights are not loaded.", file=sys.stderr)
    try:
        listener = socket.create_server((options.host, options.port))
    except (OSError, OverflowError) as error:
        flags.exit(2, f"Cannot listen on {options.host}:{options.port}: {error}\n")

    import uvicorn

    from omniparserserver.app import create_app
    from omniparserserver.pipeline import Pipeline

    app = create_app(Pipeline(options.BOX_TRESHOLD))
    print(f"The parser is ready at http://{options.host}:{listener.getsockname()[1]}", flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


if __name__ == "__main__":
    main()
