"""The preflight, bad input, and copies that are interrupted."""

import os
import shutil
import socket
import time
from itertools import count

import pytest

from omnibox import docker, folders, preflight
from omnibox.instance import Instance, Record, root
from omnibox.manager import Manager
from omnibox.spec import Credentials, Spec
from tests.support.commands import assert_refused
from tests.support.vm_host import host as host


@pytest.fixture
def vm(host):
    """A stopped VM whose disk says "old", with no container."""
    vm = Instance()
    for folder in (vm.storage, vm.oem):
        folder.mkdir(parents=True)
    Record(spec=Spec(port=preflight.FIRST_PORT), credentials=Credentials()).save(vm.folder)
    write_disk(vm, "old")
    return vm


def write_disk(vm, text):
    for name in ("data.qcow2", "windows.vars", "windows.boot"):
        (vm.storage / name).write_text(text)


def read_disk(folder):
    """What all of its files say. It fails on a mixture, and on a missing file."""
    (text,) = {(folder / name).read_text() for name in ("data.qcow2", "windows.vars", "windows.boot")}
    return text


def assert_preflight_says(host, *phrases):
    began = time.monotonic()
    result = host.run("vm", "create")
    assert time.monotonic() - began < 10
    for phrase in phrases:
        assert_refused(result, 4, phrase)
    assert not Instance.all()


def test_no_docker(host, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert_preflight_says(host, "Docker is not installed", "Install Docker Engine")


@pytest.mark.parametrize(
    ("faults", "cause", "remedy"),
    [
        ({"refusal": "Cannot connect to the Docker daemon. Is it running?"}, "not running", "systemctl start"),
        ({"refusal": "permission denied while trying to connect to the Docker daemon"}, "may not use", "usermod"),
        ({"context": "ssh://user@elsewhere"}, "another machine", "docker context use"),
        ({"no_compose": 1}, "Compose is missing", "Compose plugin"),
        ({"engine": {"OperatingSystem": "Docker Desktop", "KernelVersion": "6-linuxkit"}}, "no KVM", "Docker Engine"),
        ({"engine": {"MemTotal": 2**31}}, "2.0 GB is available", "give Docker more"),
        ({"engine": {"NCPU": 1}}, "Docker has 1", "--cores"),
    ],
)
def test_a_docker_that_cannot_run_it(host, faults, cause, remedy):
    host.set_faults(**faults)
    assert_preflight_says(host, cause, remedy)


def test_a_docker_that_hangs(host, monkeypatch):
    monkeypatch.setattr(docker, "QUERY_TIMEOUT_S", 0.2)
    host.set_faults(delay=60)
    assert_preflight_says(host, "did not finish", "Restart Docker")


def test_no_kvm_little_memory_and_a_full_disk_are_named_together(host):
    preflight.KVM.unlink()
    host.set_memory(2)
    host.set_free_disk(0)
    assert_preflight_says(
        host, "KVM is not available", "VT-x", "2.0 GB is available", "close other", "0.0 GB free", "Free some"
    )


def test_a_port_in_use(host, vm):
    port = vm.load().spec.vnc_port
    with socket.create_server(("127.0.0.1", port)):
        result = host.run("vm", "start")
        assert_refused(result, 4, f"Port {port} is in use")
        suggested = int(result.stderr.rpartition("--port ")[2].rstrip(".\n"))
        preflight.check(vm, Spec(port=suggested))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["create", "--name", "../up"], "cannot name a VM"),
        (["create", "--name", "new", "--memory", "2G"], "memory"),
        (["create", "--name", "new", "--disk", "big"], "whole gigabytes"),
        (["create", "--name", "new", "--resolution", "wide"], "WIDTHxHEIGHT"),
        (["create", "--name", "new", "--keyboard", "xx"], "'de'"),
        (["create", "--keyboard", "fr"], "--keyboard is fixed"),
        (["start", "--name", "other"], "omnitool vm create --name other"),
        (["delete", "--name", "other", "--purge"], "no VM named other"),
        (["snapshot", "../storage"], "cannot name a snapshot"),
        (["snapshot", "--delete"], "takes a snapshot's tag"),
        (["restore"], "no snapshots"),
        (["clone", "default"], "name of its own"),
    ],
)
def test_bad_usage_changes_nothing(host, vm, arguments, cause):
    before = vm.load()
    assert_refused(host.run("vm", *arguments), 2, cause)
    assert (Instance.all(), vm.load(), read_disk(vm.storage)) == ([vm], before, "old")


def test_snapshots_of_a_stopped_vm(host, vm):
    host.vm("snapshot", "z")
    write_disk(vm, "new")
    assert_refused(host.run("vm", "snapshot", "z"), 2, "--replace")
    host.vm("snapshot")
    write_disk(vm, "newest")
    host.vm("restore")
    assert read_disk(vm.storage) == "new"
    assert_refused(host.run("vm", "restore", "y"), 2, "There are: z, 2")
    host.vm("clone", "twin", "--snapshot", "z")
    assert read_disk(Instance("twin").storage) == "old"
    assert Instance("twin").load().credentials.vnc != vm.load().credentials.vnc
    assert_refused(host.run("vm", "clone", "twin"), 2, "twin exists")
    host.vm("snapshot", "z", "--delete")
    assert len(vm.snapshots()) == 1
    assert "compose" not in host.calls


def test_a_full_disk_costs_neither_copy(host, vm, monkeypatch):
    host.vm("snapshot", "a")
    write_disk(vm, "new")
    host.set_free_disk(0)
    monkeypatch.setattr(folders, "_share_blocks", lambda *_: False)
    for arguments in (["restore"], ["snapshot", "a", "--replace"], ["clone", "twin"]):
        assert_refused(host.run("vm", *arguments), 4, "Free some space")
    assert (read_disk(vm.storage), read_disk(vm.snapshot("a")), Instance.all()) == ("new", "old", [vm])
    assert not list(root().rglob("*.partial"))


def dies_at(step, work):
    """Run it in a process that dies, with no clean-up, before its nth change to the disk. False if it got through."""
    if pid := os.fork():
        code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        assert code in (0, 9)
        return code == 9
    steps = count()

    def fatal(call):
        return lambda *arguments, **options: os._exit(9) if next(steps) == step else call(*arguments, **options)

    try:
        for name in ("replace", "fsync", "unlink", "rmdir", "mkdir"):
            setattr(os, name, fatal(getattr(os, name)))
        work()
        os._exit(0)
    finally:
        os._exit(1)


@pytest.mark.parametrize(
    ("verb", "endings"),
    [
        (lambda manager: manager.restore("a"), [("new", "old", None), ("old", "old", None)]),
        (lambda manager: manager.snapshot("a", replace=True), [("new", "old", None), ("new", "new", None)]),
        (lambda manager: manager.clone("twin", None), [("new", "old", None), ("new", "old", "new")]),
    ],
    ids=["restore", "snapshot", "clone"],
)
def test_death_at_any_step_leaves_the_state_before_or_after(vm, monkeypatch, verb, endings):
    monkeypatch.setattr(docker, "state", lambda vm: None)  # as the stand-in says, without a process for each step
    manager, twin, seen = Manager("default", print), Instance("twin"), []
    for step in count():
        write_disk(vm, "old")
        shutil.rmtree(vm.snapshot("a"), ignore_errors=True)
        shutil.copytree(vm.storage, vm.snapshot("a"))
        shutil.rmtree(twin.folder, ignore_errors=True)
        write_disk(vm, "new")
        died = dies_at(step, lambda: verb(manager))
        with vm.locked(), twin.locked():
            cloned = twin.load() and read_disk(twin.storage) if twin.exists else None
            seen.append((read_disk(vm.storage), read_disk(vm.snapshot("a")), cloned))
        assert not [path for path in root().rglob("*.*") if path.is_dir()]
        if not died:
            break
    assert len(seen) > 10
    assert list(dict.fromkeys(seen)) == endings


def test_a_copy_of_a_sparse_disk_is_exact_and_sparse(tmp_path):
    (tmp_path / "a").mkdir()
    with (tmp_path / "a" / "disk").open("wb") as disk:
        disk.seek(2**24 + 5)
        disk.write(b"middle")
        disk.truncate(2**26)
    folders.copy_into(tmp_path / "a", tmp_path / "b", print)
    assert (tmp_path / "b" / "disk").read_bytes() == (tmp_path / "a" / "disk").read_bytes()
    assert folders.size_on_disk(tmp_path / "b") < 2**23


def test_one_command_at_a_time(host, vm):
    with vm.locked():
        assert_refused(host.run("vm", "delete", "--purge"), 4, "Another command")
    assert read_disk(vm.storage) == "old"


def test_a_damaged_vm_can_be_erased(host, vm):
    (vm.folder / "vm.json").write_text("{")
    assert_refused(host.run("vm", "start"), 4, "delete --purge")
    assert "default: damaged" in host.vm("status")
    host.vm("delete", "--purge")
    assert not Instance.all()


def test_the_users_own_backups_are_left_alone(host, vm):
    copies = [folder.with_suffix(suffix) for folder in (vm.folder, vm.storage) for suffix in (".old", ".new")]
    for copy in copies:
        shutil.copytree(vm.storage, copy)
    write_disk(vm, "newer")
    host.vm("snapshot")
    assert [read_disk(folder) for folder in (vm.storage, *copies)] == ["newer", "old", "old", "old", "old"]


def test_a_newer_record_is_refused_and_one_without_a_version_opens(host, vm):
    text = (vm.folder / "vm.json").read_text()
    (vm.folder / "vm.json").write_text(text.replace('"format_version": 1,', ""))
    assert vm.load().format_version == 1
    (vm.folder / "vm.json").write_text(text.replace('"format_version": 1', '"format_version": 2'))
    assert_refused(host.run("vm", "start"), 2, "newer omnitool")


def test_another_users_container_is_left_alone(host, vm):
    container = host.folder / "containers" / vm.container
    container.mkdir(parents=True)
    (container / "service.json").write_text('{"labels": {"omnibox.folder": "elsewhere"}}')
    (container / "exit").write_text("0")
    assert_refused(host.run("vm", "delete"), 4, "somebody else's")
    assert container.exists()
