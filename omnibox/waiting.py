"""Follows a starting VM until its helper answers."""

import asyncio
import socket
import time
from collections.abc import Callable
from typing import Literal

from omnibox import docker
from omnibox.instance import Instance, Record
from omnitool.errors import DesktopError

INSTALL_TIMEOUT_S = 7200
BOOT_TIMEOUT_S = 600
_MAX_POLL_GAP_S = 2.0
_REMINDER_GAP_S = 60
_NO_AUTHENTICATION = 1


def screen(port: int) -> Literal["down", "locked", "open"]:
    """Whether VNC answers, and wants a password. Docker accepts connections long before anything is behind them."""
    try:
        with socket.create_connection(("127.0.0.1", port), timeout=2) as link, link.makefile("rb") as reader:
            if not reader.read(12).startswith(b"RFB "):
                return "down"
            link.sendall(b"RFB 003.008\n")
            methods = reader.read(int.from_bytes(reader.read(1)))
    except OSError:
        return "down"
    return "down" if not methods else "open" if _NO_AUTHENTICATION in methods else "locked"


def helper_answers(record: Record) -> bool:
    from omnitool.desktop.guest import Guest

    return asyncio.run(Guest.at(record.helper_url, record.credentials.helper).alive())


def until_ready(vm: Instance, record: Record, timeout: float | None, say: Callable[[str], None]) -> None:
    installed = vm.installed
    timeout = timeout or (BOOT_TIMEOUT_S if installed else INSTALL_TIMEOUT_S)
    began = said_at = time.monotonic()
    said, gap = "", 0.1
    while True:
        if not docker.running(vm):
            raise DesktopError(f"The VM ended while starting: {_last_words(vm)}. See `docker logs {vm.container}`.")
        seen = screen(record.spec.vnc_port)
        if seen == "open":
            docker.stop(vm)
            raise DesktopError(
                f"The VM's screen took no password, so the VM was stopped. Remove the image {docker.IMAGE} "
                "with `docker rmi`, so that it is downloaded again."
            )
        if seen == "down":
            stage = "Preparing: " + (docker.log(vm) or ["the container has started"])[-1]
        elif helper_answers(record):
            vm.ready_marker.touch()
            return
        else:
            stage = "Windows is starting" if installed else "Windows is installing, and then the helper"
        now = time.monotonic()
        if stage != said or now - said_at > _REMINDER_GAP_S:
            minutes, seconds = divmod(int(now - began), 60)
            say(f"[{minutes}:{seconds:02}] {stage}")
            said, said_at = stage, now
        if now - began >= timeout:
            raise _too_slow(vm, timeout, None if seen == "locked" else stage)
        time.sleep(gap)
        gap = min(1.3 * gap, _MAX_POLL_GAP_S)


def _last_words(vm: Instance) -> str:
    lines = docker.log(vm) or ["it gave no reason"]
    return ([line for line in lines if "error" in line.lower()] or lines)[-1].rstrip(".!")


def _too_slow(vm: Instance, timeout: float, stage: str | None) -> DesktopError:
    again = f"It is left running; {vm.command('start')} waits again."
    if stage:
        return DesktopError(f"The VM has no screen after {timeout:g} s ({stage}). {again}")
    return DesktopError(
        f"The VM's screen is up, but its helper has not answered in {timeout:g} s. {again} "
        f"--desktop {vm.desktop} works without the helper; if Windows is ready, see C:\\OEM\\install.log."
    )
