"""Clones of an omnibox, for work whose result may be thrown away. Every method blocks."""

import time
from collections.abc import Callable
from hashlib import sha256
from typing import TYPE_CHECKING

from omnitool.errors import InputError
from omnitool.settings import Settings
from omnitool.settings.desktop import DEFAULT_VM

if TYPE_CHECKING:
    from omnibox.manager import Manager


class Clones:
    """The caller holds the desktop, so any clone that is there already was left by a command that was killed."""

    def __init__(self, settings: Settings, say: Callable[[str], None]) -> None:
        from omnibox import docker
        from omnibox.instance import Instance

        self._vm, self._say = Instance(settings.desktop.partition(":")[2] or DEFAULT_VM), say
        self._prefix = f"best-of-{sha256(self._vm.name.encode()).hexdigest()[:8]}-"
        self._vm.load()
        if docker.running(self._vm):
            raise InputError(
                f"--best-of would lose what is open in the running VM. Save your work there, run "
                f"{self._vm.command('stop')}, and add --desktop {self._vm.desktop}."
            )
        self.erase()

    def start_offline(self, number: int) -> str:
        """Returns the new clone's desktop."""
        from omnibox.instance import Instance
        from omnibox.offline import cut_off

        clone = Instance(f"{self._prefix}{number}")
        self._say(f"Cloning the VM as {clone.name}, and starting that")
        self._manager(self._vm.name).clone(clone.name, None)
        self._manager(clone.name).start({})
        cut_off(clone)
        return clone.desktop

    def stop(self, number: int) -> None:
        self._manager(f"{self._prefix}{number}").stop()

    def adopt(self, number: int) -> str:
        from omnibox import folders
        from omnibox.instance import Instance

        vm, manager, stamp = self._vm, self._manager(self._vm.name), time.strftime("%Y%m%d-%H%M%S")
        before, winner = f"before-best-of-{stamp}", f"winner-{stamp}"
        with vm.locked(), folders.building(vm.snapshot(winner)) as copy:
            folders.copy_into(Instance(f"{self._prefix}{number}").storage, copy, self._say)
        self.erase()  # first, since the next copies need room
        manager.snapshot(before, replace=False)
        manager.restore(winner)
        manager.delete_snapshot(winner)
        return (
            f"The VM's disk is now the winner's. Start it with {vm.command('start')}.\n"
            f"The one before it is kept as the snapshot {before}."
        )

    def erase(self) -> None:
        from omnibox.instance import Instance

        for clone in Instance.all():
            if clone.name.startswith(self._prefix):
                self._manager(clone.name).delete(purge=True)

    def _manager(self, name: str) -> "Manager":
        from omnibox.manager import Manager

        return Manager(name, lambda line: self._say(line) if line.startswith("Warning") else None)
