"""The verbs. Each holds the VM's lock while it changes something, and not while it only waits for Windows."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from omnibox import docker, folders, preflight, waiting
from omnibox.instance import Instance, Record
from omnibox.spec import Credentials, Spec, new_vnc_password
from omnibox.staging import GUEST_PORT, stage_guest
from omnitool.errors import DesktopError, InputError, OmnitoolError

READY = "VM + server is up and running!"


class Manager:
    def __init__(self, name: str, say: Callable[[str], None], timeout: float | None = None) -> None:
        self._vm, self._say, self._timeout = Instance(name), say, timeout

    def create(self, options: dict[str, Any]) -> None:
        """Make the VM and start it. One that is there already keeps its disk."""
        vm = self._vm
        with vm.locked():
            if vm.exists:
                self._say(f"The VM {vm.name} exists already, and keeps its disk.")
                self._launch(options)
            else:
                spec = Spec(port=preflight.free_port(vm)).changed(options)
                preflight.check(vm, spec)
                record = Record(spec=spec, credentials=Credentials())
                with folders.building(vm.folder) as folder:
                    (folder / vm.storage.name).mkdir()
                    record.save(folder)
                self._up(record)
        self._wait()

    def start(self, options: dict[str, Any]) -> None:
        with self._vm.locked():
            self._launch(options)
        self._wait()

    def stop(self) -> None:
        with self._vm.locked():
            self._need_vm()
            self._say("The VM has stopped." if self._shut_down() else "The VM was not running.")

    def delete(self, purge: bool) -> None:
        vm = self._vm
        with vm.locked():
            self._need_vm()
            self._shut_down()
            docker.remove(vm)
            if purge:
                folders.erase(vm.folder)
                self._say("The VM, its disk and its snapshots are erased.")
            else:
                self._say(f"The container is removed. The disk and snapshots are kept in {vm.folder}")
                self._say(f"{vm.command('create')} uses them again; {vm.command('delete --purge')} erases them.")

    def snapshot(self, tag: str | None, replace: bool) -> None:
        vm, tag = self._vm, time.strftime("%Y%m%d-%H%M%S") if tag is None else tag
        target = vm.snapshot(tag)
        with vm.locked():
            self._need_disk()
            if target.exists() and not replace:
                raise InputError(f"The snapshot {tag} exists. Pick another tag, or add --replace.")
            with self._stopped() as restarts:
                with folders.building(target) as copy:
                    folders.copy_into(vm.storage, copy, self._say)
                self._say(f"Saved the snapshot {tag}.")
        if restarts:
            self._wait()

    def delete_snapshot(self, tag: str) -> None:
        with self._vm.locked():
            folders.erase(self._vm.snapshot(self._existing(tag)))
        self._say(f"Erased the snapshot {tag}.")

    def restore(self, tag: str | None) -> None:
        vm = self._vm
        with vm.locked():
            tag = self._existing(tag)
            with self._stopped() as restarts:
                with folders.building(vm.storage) as copy:
                    folders.copy_into(vm.snapshot(tag), copy, self._say)
                self._say(f"Restored the snapshot {tag}.")
        if restarts:
            self._wait()

    def clone(self, name: str, tag: str | None) -> None:
        """Copy the disk, or a snapshot of it, to a new VM, which is left stopped."""
        vm, twin = self._vm, Instance(name)
        if twin == vm:
            raise InputError("A clone needs a name of its own.")
        with vm.locked(), twin.locked():
            if twin.exists:
                raise InputError(f"The VM {name} exists. Pick another name, or run {twin.command('delete --purge')}.")
            if tag is None:
                self._need_disk()
            source, record = vm.storage if tag is None else vm.snapshot(self._existing(tag)), vm.load()
            with self._stopped(needed=tag is None) as restarts:
                with folders.building(twin.folder) as folder:
                    folders.copy_into(source, folder / twin.storage.name, self._say)
                    folders.copy_into(vm.oem, folder / twin.oem.name, self._say)
                    # The other two credentials are written on the disk, so the clone shares them.
                    credentials = record.credentials.model_copy(update={"vnc": new_vnc_password()})
                    spec = record.spec.changed({"port": preflight.free_port(twin)})
                    Record(spec=spec, credentials=credentials).save(folder)
                self._say(f"Made the VM {name}. Start it with {twin.command('start')}.")
        if restarts:
            self._wait()

    def _launch(self, options: dict[str, Any]) -> None:
        vm, record = self._vm, self._vm.load()
        spec = record.spec.changed(options, installed=vm.has_disk)
        if docker.running(vm):
            if spec != record.spec:
                raise InputError(f"A running VM cannot be changed. Run {vm.command('stop')} first.")
            return
        preflight.check(vm, spec)
        record.spec = spec
        record.save(vm.folder)
        self._up(record)

    def _up(self, record: Record) -> None:
        vm = self._vm
        docker.state(vm)  # refuses a container that is not ours
        if not vm.has_disk or not vm.oem.exists():
            self._say("Staging the guest helper")
            with folders.building(vm.oem) as oem:
                stage_guest(oem, record.credentials.helper, GUEST_PORT, record.spec.allow_code)
        if not docker.has_image():
            self._say(f"Downloading the image {docker.IMAGE}")
            docker.pull()
        docker.up(vm, record)

    def _wait(self) -> None:
        vm, record = self._vm, self._vm.load()
        self._say(f"Watch at {record.viewer_url} with the passwords from {vm.command('status --passwords')}.")
        try:
            waiting.until_ready(vm, record, self._timeout, self._say)
        except KeyboardInterrupt:
            self._say(f"The VM goes on starting. {vm.command('start')} waits again; {vm.command('stop')} ends it.")
            raise
        self._say(READY)

    def _shut_down(self) -> bool:
        """Returns whether it was running."""
        if not docker.running(self._vm):
            return False
        self._say("Shutting Windows down; this can take two minutes")
        if not docker.stop(self._vm):
            self._say("Warning: Windows did not shut down by itself, so its power was cut. Unsaved work is lost.")
        return True

    @contextmanager
    def _stopped(self, needed: bool = True) -> Iterator[bool]:
        """A disk in use cannot be copied. Yields whether the VM was running, and so is started again afterwards."""
        was_running = needed and self._shut_down()
        try:
            yield was_running
        except (OmnitoolError, OSError):
            if was_running:
                self._say(f"The VM is left stopped. Start it with {self._vm.command('start')}.")
            raise
        if was_running:
            self._launch({})

    def _need_vm(self) -> None:
        if not self._vm.exists:
            raise InputError(f"There is no VM named {self._vm.name}. `omnitool vm status` lists them.")

    def _need_disk(self) -> None:
        vm, record = self._vm, self._vm.load()
        # Stopping the installer would ruin the disk.
        if not (vm.installed or (docker.running(vm) and waiting.helper_answers(record))):
            raise DesktopError(f"Windows is not installed yet. Let {vm.command('start')} finish first.")

    def _existing(self, tag: str | None) -> str:
        """The tag if there is such a snapshot, or the newest for None."""
        self._need_vm()
        if not (tags := self._vm.snapshots()):
            raise InputError(f"The VM has no snapshots. Take one with {self._vm.command('snapshot')}.")
        if tag is not None and tag not in tags:
            raise InputError(f"There is no snapshot {tag!r}. There are: {', '.join(tags)}.")
        return tag or tags[-1]
