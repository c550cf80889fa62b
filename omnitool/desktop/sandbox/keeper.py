"""The process that owns a running sandbox. It ends the sandbox when told to, or when its last user has gone.

python -m omnitool.desktop.sandbox.keeper ROOT [internet]
"""

import asyncio
import fcntl
import json
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import chdir, suppress
from pathlib import Path
from typing import IO

from omnitool.desktop.sandbox import jail, proxy
from omnitool.desktop.sandbox.places import Places


async def keep(places: Places, internet: bool, users: IO[str]) -> None:
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    loop.add_signal_handler(signal.SIGTERM, stop.set)
    watch = (places, users, lambda: loop.call_soon_threadsafe(stop.set))
    threading.Thread(target=_when_unused, args=watch, daemon=True).start()
    if internet:
        with chdir(places.generated):  # a socket's path is limited to about 100 bytes
            await asyncio.start_unix_server(proxy.serve_client, places.proxy_socket.name)

    info_read, info_write = os.pipe()
    # The environment is empty from here on, since the sandbox can read bubblewrap's own through /proc.
    bwrap = await asyncio.create_subprocess_exec(
        *jail.command(places, internet, info_write), env={}, pass_fds=[info_write]
    )
    os.close(info_write)
    with os.fdopen(info_read) as pipe:
        info = pipe.read()
    ended = asyncio.create_task(bwrap.wait())
    await asyncio.wait([ended, asyncio.create_task(stop.wait())], return_when=asyncio.FIRST_COMPLETED)
    if info and not ended.done():
        # The namespace's first process takes all others with it, and bubblewrap ends only after that.
        with suppress(ProcessLookupError):
            os.kill(json.loads(info)["child-pid"], signal.SIGKILL)
    await ended


def _when_unused(places: Places, users: IO[str], stop: Callable[[], object]) -> None:
    fcntl.flock(users, fcntl.LOCK_EX)  # kept until the end, so that a newcomer waits and then starts afresh
    if places.keep_marker.exists():
        fcntl.flock(users, fcntl.LOCK_UN)
    else:
        stop()


def main(root: str, *options: str) -> None:
    places = Places(Path(root))
    # The keeper's lock is let go first, as the newcomer checks it next.
    with places.lock_file("users") as users, places.lock_file("keeper") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        lock.truncate(0)
        print(os.getpid(), file=lock, flush=True)
        asyncio.run(keep(places, "internet" in options, users))
        lock.truncate(0)
    places.erase_if_abandoned()


if __name__ == "__main__":
    main(*sys.argv[1:])
