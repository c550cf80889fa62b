"""Finds in seconds what would otherwise stop the VM many minutes in."""

import os
import re
import shutil
import socket
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from omnibox import docker, folders
from omnibox.instance import Instance, root
from omnibox.spec import FIRST_PORT, GB, Spec
from omnitool.errors import DesktopError, InputError, StorageError
from omnitool.settings.base import is_loopback

KVM = Path("/dev/kvm")
TUN = Path("/dev/net/tun")
MEMINFO = Path("/proc/meminfo")
_SPARE_MEMORY = GB // 2  # QEMU's own; the image refuses to boot without it
_ROOM_TO_INSTALL = 32 * GB  # the download, its unpacked copy, and Windows itself
_ROOM_TO_RUN = 2 * GB


def check(vm: Instance, spec: Spec) -> None:
    """Raise one error that names every problem, each with its remedy."""
    if spec.iso and not vm.installed and not (spec.iso.is_file() and spec.iso.stat().st_size):
        raise InputError(f"--iso: {spec.iso} is missing or empty. Leave the option out to have Windows downloaded.")
    try:
        _need_local_engine()
        engine = docker.engine()
        problems = list(_engine_problems(engine, spec))
    except DesktopError as error:
        engine, problems = {}, [str(error)]
    problems += [*_kvm_problems(engine), *_memory_problems(engine, spec), *_disk_problems(vm)]
    if busy := [str(port) for port in sorted(spec.ports) if not _is_free(port)]:
        problems.append(
            f"Port {', '.join(busy)} is in use. End the program that has it, or add --port {free_port(vm)}."
        )
    if problems:
        raise DesktopError(" Also: ".join(problems))


def free_port(vm: Instance) -> int:
    """The first of three ports that are free, and that no other VM will want when it starts."""
    taken: set[int] = set()
    for other in Instance.all():
        try:
            taken |= other.load().spec.ports if other != vm else set()
        except (InputError, StorageError):  # being deleted, or damaged
            continue
    for port in range(FIRST_PORT, FIRST_PORT + 5000, 10):
        ports = Spec(port=port).ports
        if not ports & taken and all(map(_is_free, ports)):
            return port
    raise DesktopError("No free ports were found. Name the first of three with --port.")


def _is_free(port: int) -> bool:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True


def _need_local_engine() -> None:
    if _is_elsewhere(host := os.environ.get("DOCKER_HOST", "")):
        raise DesktopError("DOCKER_HOST names another machine, but the VM's files and ports are here. Unset it.")
    if not host and _is_elsewhere(docker.context_host()):
        raise DesktopError("Docker's context is another machine. Switch back with `docker context use default`.")


def _is_elsewhere(address: str) -> bool:
    url = urlsplit(address)
    return url.scheme in ("ssh", "tcp") and not is_loopback(url.hostname)


def _engine_problems(engine: dict[str, Any], spec: Spec) -> Iterator[str]:
    if engine.get("OSType") == "windows":
        yield "Docker is set to Windows containers. Switch it to Linux containers."
    if engine.get("Architecture", "x86_64") != "x86_64":
        yield "The VM needs an x86-64 processor. Run it on another machine, and use --desktop vnc://HOST:PORT."
    if "Docker Desktop" in engine.get("OperatingSystem", "") and "microsoft" not in engine.get("KernelVersion", ""):
        yield "This Docker Desktop has no KVM. Use Docker Engine on Linux, or the WSL 2 back end on Windows 11."
    if spec.cores > (cores := engine.get("NCPU", spec.cores)):
        yield f"The VM is to have {spec.cores} cores and Docker has {cores}. Lower --cores; Windows needs 2."


def _kvm_problems(engine: dict[str, Any]) -> Iterator[str]:
    # Docker Desktop's devices are in its own VM, where only starting the container tells.
    if sys.platform == "linux" and "Docker Desktop" not in engine.get("OperatingSystem", ""):
        if not KVM.exists():
            yield (
                f"KVM is not available ({KVM} is missing). Turn on VT-x or AMD-V in the firmware, "
                "or nested virtualisation if this machine is itself a VM."
            )
        elif "name=rootless" in (engine.get("SecurityOptions") or []) and not os.access(KVM, os.R_OK | os.W_OK):
            yield "You may not use KVM. Run `sudo usermod -aG kvm $USER`, then log in again."
        if not TUN.exists():
            yield f"{TUN} is missing. Run `sudo modprobe tun`."


def _memory_problems(engine: dict[str, Any], spec: Spec) -> Iterator[str]:
    needed = spec.memory * GB + _SPARE_MEMORY
    limits = [engine["MemTotal"]] if engine.get("MemTotal") else []
    if MEMINFO.exists() and (match := re.search(r"MemAvailable:\s*(\d+)", MEMINFO.read_text())):
        limits.append(int(match[1]) * 1024)
    if limits and min(limits) < needed:
        remedy = "Lower --memory" if min(limits) >= Spec().memory * GB + _SPARE_MEMORY else "Use --desktop sandbox"
        yield (
            f"The VM needs {needed / GB:.1f} GB of memory and {min(limits) / GB:.1f} GB is available. "
            f"{remedy}, close other programs, or give Docker more."
        )


def _disk_problems(vm: Instance) -> Iterator[str]:
    needed = _ROOM_TO_RUN
    if not vm.installed:
        needed = max(needed, _ROOM_TO_INSTALL - folders.size_on_disk(vm.storage))
    if (free := shutil.disk_usage(root()).free) < needed:
        yield (
            f"The VM needs {needed / GB:.0f} GB of disk space and {root()} has {free / GB:.1f} GB free. "
            "Free some, or make that folder a link to a larger disk."
        )
