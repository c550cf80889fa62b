"""Everything that is asked of the `docker` command. Each call has a time limit."""

import json
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from omnibox.instance import Instance, Record
from omnibox.spec import WINDOWS_USER
from omnitool.errors import DesktopError, one_line

IMAGE = "dockurr/windows:6.05"
QUERY_TIMEOUT_S = 8
_START_TIMEOUT_S = 120
_STOP_TIMEOUT_S = 120  # as stop_grace_period in compose.yml
_PULL_TIMEOUT_S = 1800
_HERE = Path(__file__).parent
_LOCALES = {"us": "en-US", "uk": "en-GB", "de": "de-DE", "fr": "fr-FR"}
_COLOUR = re.compile(r"\x1b\[[0-9;=?]*[A-Za-z]")


@dataclass(frozen=True)
class State:
    running: bool
    exit_code: int


def engine() -> dict[str, Any]:
    """What `docker info` says, once Docker and Compose have both proved to work."""
    result = _run("info", "--format", "{{json .}}")
    try:
        info: dict[str, Any] = json.loads(result.stdout)
    except ValueError:
        info = {}
    if result.returncode or info.get("ServerErrors") or not info:
        raise _failure("info", " ".join(info.get("ServerErrors") or [result.stderr]))
    if _run("compose", "version").returncode:
        raise DesktopError("Docker Compose is missing. Install the Compose plugin, so that `docker compose` works.")
    return info


def context_host() -> str:
    """Where the current context's engine is; empty if this `docker` cannot tell."""
    return _run("context", "inspect", "--format", "{{.Endpoints.docker.Host}}").stdout.strip()


def state(vm: Instance) -> State | None:
    """None if the VM has no container."""
    result = _run("container", "inspect", vm.container)
    if result.returncode:
        if "no such" in result.stderr.lower() and vm.container in result.stderr:
            return None
        raise _failure("container inspect", result.stderr)
    (container,) = json.loads(result.stdout)
    # All of a machine's users share its containers' names.
    if (container["Config"]["Labels"] or {}).get("omnibox.folder") != str(vm.folder):
        raise DesktopError(f"The container {vm.container} is somebody else's. Pick another name with --name.")
    return State(container["State"]["Running"], container["State"]["ExitCode"])


def running(vm: Instance) -> bool:
    return bool((now := state(vm)) and now.running)


def log(vm: Instance) -> list[str]:
    """The last lines that the image printed."""
    result = _run("logs", "--tail", "30", vm.container, merge=True)
    lines = (one_line(_COLOUR.sub("", line)).lstrip("❯ ") for line in result.stdout.splitlines())
    return [line[:200] for line in lines if line]


def has_image() -> bool:
    return _run("image", "inspect", IMAGE).returncode == 0


def pull() -> None:
    _must("pull", "--quiet", IMAGE, timeout=_PULL_TIMEOUT_S)


def up(vm: Instance, record: Record) -> None:
    # A new container each time, so that its log is about this start alone.
    arguments, environment = compose_command(vm, record)
    _must(*arguments, "up", "--detach", "--force-recreate", timeout=_START_TIMEOUT_S, environment=environment)


def stop(vm: Instance) -> bool:
    """Presses the power button and waits. Returns whether Windows shut down by itself."""
    _must("stop", "-t", str(_STOP_TIMEOUT_S), vm.container, timeout=_STOP_TIMEOUT_S + 30)
    killed = (now := state(vm)) and now.exit_code == 137
    return not killed and not re.search("sending SIGTERM|Forcefully|Cannot send ACPI", "\n".join(log(vm)))


def remove(vm: Instance) -> None:
    """Needs nothing from the VM's folder, so that a damaged VM can be deleted."""
    if state(vm):
        _must("rm", vm.container, timeout=_START_TIMEOUT_S)
    _run("network", "rm", f"{vm.container}_default")


def compose_command(vm: Instance, record: Record) -> tuple[list[str], dict[str, str]]:
    """Arguments and environment. Values go in the latter, which other users cannot read."""
    from omnibox.staging import GUEST_PORT

    spec = record.spec
    arguments = ["compose", "--project-name", vm.container, "--project-directory", str(vm.folder)]
    arguments += ["--file", str(_HERE / "compose.yml")]
    if spec.iso and spec.iso.is_file():  # it may be gone once Windows is installed
        arguments += ["--file", str(_HERE / "compose.iso.yml")]
    values = {
        "IMAGE": IMAGE,
        "CONTAINER": vm.container,
        "FOLDER": vm.folder,
        "VERSION": spec.version,
        "ISO": spec.iso,
        "MEMORY": f"{spec.memory}G",
        "CORES": spec.cores,
        "DISK": f"{spec.disk}G",
        "WIDTH": spec.resolution[0],
        "HEIGHT": spec.resolution[1],
        "KEYBOARD": _LOCALES[spec.keyboard],
        "USER": WINDOWS_USER,
        "PASSWORD": record.credentials.windows,
        "VIEWER_PORT": spec.viewer_port,
        "VNC_PORT": spec.vnc_port,
        "HELPER_PORT": spec.helper_port,
        "GUEST_PORT": GUEST_PORT,
    }
    return arguments, {f"OMNIBOX_{name}": str(value) for name, value in values.items() if value}


def _must(*arguments: str, timeout: float, environment: dict[str, str] | None = None) -> None:
    result = _run(*arguments, timeout=timeout, environment=environment)
    if result.returncode:
        raise _failure(arguments[0], result.stderr)


def _run(
    *arguments: str, timeout: float | None = None, environment: dict[str, str] | None = None, merge: bool = False
) -> subprocess.CompletedProcess[str]:
    timeout = timeout or QUERY_TIMEOUT_S
    try:
        return subprocess.run(
            ["docker", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if merge else subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
            env=os.environ | (environment or {}),
        )
    except FileNotFoundError:
        raise DesktopError(
            "Docker is not installed. Install Docker Engine (Linux) or Docker Desktop (Windows 11), "
            "or use --desktop sandbox, which needs no VM."
        ) from None
    except OSError as error:
        raise DesktopError(f"Cannot run `docker`: {error.strerror}. Install Docker again.") from None
    except subprocess.TimeoutExpired:
        raise DesktopError(f"`docker {arguments[0]}` did not finish in {timeout:g} s. Restart Docker.") from None


def _failure(command: str, output: str) -> DesktopError:
    if re.search("permission denied.*docker (daemon|api)", output, re.IGNORECASE):
        return DesktopError("You may not use Docker. Run `sudo usermod -aG docker $USER`, then log in again.")
    if re.search("cannot connect to the docker|(error during|failed to) connect", output, re.IGNORECASE):
        return DesktopError("Docker is not running. Start Docker Desktop, or run `sudo systemctl start docker`.")
    if "/dev/kvm" in output:
        return DesktopError(
            "Docker has no KVM. Turn on virtualisation in the firmware; "
            "on Windows 11, also set nestedVirtualization=true in .wslconfig."
        )
    if "no space left" in output.lower():
        return DesktopError("Docker's disk is full. Free some space; `docker system df` shows what takes it.")
    last = output.strip().rpartition("\n")[2]
    return DesktopError(f"`docker {command}` failed: {last[-300:] or 'it gave no reason'}")
