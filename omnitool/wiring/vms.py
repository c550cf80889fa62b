"""The omnibox VMs, for a program that manages them. Each call blocks."""

from collections.abc import Callable
from typing import Any


def list_vms() -> list[dict[str, Any]]:
    """What `omnitool vm status` shows, without passwords."""
    from omnibox.instance import Instance
    from omnibox.status import describe

    return [describe(vm, passwords=False) for vm in Instance.all()]


def start_vm(name: str, say: Callable[[str], None]) -> None:
    """Return once its helper answers. `say` is told of the progress."""
    from omnibox.manager import Manager

    Manager(name, say).start({})


def stop_vm(name: str, say: Callable[[str], None]) -> None:
    from omnibox.manager import Manager

    Manager(name, say).stop()
