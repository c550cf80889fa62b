"""What can be said about the VMs without changing them."""

from typing import Any

from omnibox import docker, waiting
from omnibox.instance import Instance, Record
from omnibox.spec import WINDOWS_USER
from omnitool.errors import DesktopError, StorageError
from omnitool.settings.desktop import DEFAULT_VM


def describe(vm: Instance, passwords: bool) -> dict[str, Any]:
    try:
        record = vm.load()
    except StorageError as error:  # it must not hide the other VMs
        return {"name": vm.name, "state": "damaged", "problem": str(error), "snapshots": vm.snapshots()}
    spec, credentials = record.spec, record.credentials
    if not (container := docker.state(vm)):
        state = "no container"
    elif not container.running:
        state = "stopped"
    elif waiting.screen(spec.vnc_port) == "down":
        state = "preparing"
    else:
        state = "ready" if waiting.helper_answers(record) else "running, no helper"
    facts = {
        "name": vm.name,
        "state": state,
        "desktop": vm.desktop,
        "viewer": record.viewer_url,
        "vnc": record.vnc_url,
        "helper": record.helper_url,
        "memory": f"{spec.memory}G",
        "cores": spec.cores,
        "disk": f"{spec.disk}G",
        "resolution": "{}x{}".format(*spec.resolution),
        "keyboard": spec.keyboard,
        "allow_code": spec.allow_code,
        "snapshots": vm.snapshots(),
        "folder": str(vm.folder),
    }
    if passwords:
        facts |= {
            "windows_user": WINDOWS_USER,
            "windows_password": credentials.windows,
            "vnc_password": credentials.vnc,
            "helper_token": credentials.helper,
        }
    return facts


def running_record(name: str) -> tuple[Instance, Record]:
    """How to reach a VM. A stopped one's ports may be anybody's, so they are not to be sent its credentials."""
    vm = Instance(name)
    record = vm.load()
    if not docker.running(vm):
        raise DesktopError(f"The VM {name} is not running. Start it with {vm.command('start')}.")
    return vm, record


def running_vm() -> Instance | None:
    """The default VM if it runs, else the first other one that does. With no VMs, Docker is not asked."""
    for vm in sorted(Instance.all(), key=lambda vm: vm.name != DEFAULT_VM):
        try:
            if docker.running(vm):
                return vm
        except DesktopError:  # with Docker down, no VM runs
            continue
    return None
