"""`omnitool vm`, which manage_vm.sh forwards to."""

import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from omnitool.cli import options
from omnitool.errors import InputError

if TYPE_CHECKING:
    from omnibox.manager import Manager

vm = typer.Typer(help="Manage omnibox, the Windows 11 VM.")

Name = Annotated[str, typer.Option("--name", "-n", help="Which VM.")]
Memory = Annotated[str | None, typer.Option(help="At first: 4G")]
Cores = Annotated[int | None, typer.Option(help="At first: 2")]
Disk = Annotated[str | None, typer.Option(help="At first: 64G. It can only grow.")]
Port = Annotated[int | None, typer.Option(help="The first of its three ports. At first: the first free from 8006.")]
Timeout = Annotated[int | None, typer.Option(min=1, help="Seconds to wait. Default: 7200 to install, 600 to boot.")]


def _manager(context: typer.Context) -> "Manager":
    from omnibox.manager import Manager

    return Manager(context.params["name"], partial(print, flush=True), context.params.get("timeout"))


def _choices(context: typer.Context) -> dict[str, Any]:
    from omnibox.spec import Spec

    return {name: value for name, value in context.params.items() if name in Spec.model_fields and value is not None}


@vm.command()
def create(
    context: typer.Context,
    name: Name = "default",
    iso: Annotated[Path | None, typer.Option(help="Your Windows 11 ISO. Default: download one.")] = None,
    version: Annotated[str | None, typer.Option(help="To download: 11 (Pro, the default), 11e or 11l.")] = None,
    memory: Memory = None,
    cores: Cores = None,
    disk: Disk = None,
    resolution: Annotated[str | None, typer.Option(help="Default: 1280x720")] = None,
    keyboard: Annotated[str | None, typer.Option(help="us (the default), uk, de or fr")] = None,
    allow_code: Annotated[bool | None, typer.Option("--allow-code", help="Let the helper run code in it.")] = None,
    port: Port = None,
    timeout: Timeout = None,
) -> None:
    """Install Windows and the helper in a new VM, and wait for them."""
    _manager(context).create(_choices(context))


@vm.command()
def start(
    context: typer.Context,
    name: Name = "default",
    memory: Memory = None,
    cores: Cores = None,
    disk: Disk = None,
    port: Port = None,
    timeout: Timeout = None,
) -> None:
    """Start the VM, and wait for its helper."""
    _manager(context).start(_choices(context))


@vm.command()
def stop(context: typer.Context, name: Name = "default") -> None:
    """Shut Windows down."""
    _manager(context).stop()


@vm.command()
def delete(
    context: typer.Context,
    name: Name = "default",
    purge: Annotated[bool, typer.Option("--purge", help="Erase the disk and the snapshots too.")] = False,
) -> None:
    """Shut Windows down and remove the container. The disk is kept."""
    _manager(context).delete(purge)


@vm.command()
def status(
    name: Annotated[str | None, typer.Option("--name", "-n", help="Default: all of them.")] = None,
    passwords: Annotated[bool, typer.Option("--passwords", help="Show the passwords too.")] = False,
    as_json: options.Json = False,
) -> None:
    """Show the VMs, their addresses and their snapshots."""
    from omnibox.instance import Instance
    from omnibox.status import describe

    described = [describe(one, passwords) for one in (Instance.all() if name is None else [Instance(name)])]
    if as_json:
        print(json.dumps(described))
        return
    if not described:
        print("There is no VM. Make one with `omnitool vm create`.")
    for facts in described:
        print(f"{facts.pop('name')}: {facts.pop('state')}")
        for key, value in (facts | {"snapshots": ", ".join(facts["snapshots"]) or "none"}).items():
            print(f"  {key.replace('_', ' '):<17}{value}")


@vm.command()
def snapshot(
    context: typer.Context,
    tag: Annotated[str | None, typer.Argument(help="Default: the date and time.")] = None,
    name: Name = "default",
    replace: Annotated[bool, typer.Option("--replace", help="Replace the snapshot with this tag.")] = False,
    erase: Annotated[bool, typer.Option("--delete", help="Erase the snapshot with this tag instead.")] = False,
    timeout: Timeout = None,
) -> None:
    """Save a copy of the disk. A running VM is shut down, then started again."""
    if not erase:
        _manager(context).snapshot(tag, replace)
    elif tag and not replace:
        _manager(context).delete_snapshot(tag)
    else:
        raise InputError("--delete takes a snapshot's tag, and no --replace.")


@vm.command()
def restore(
    context: typer.Context,
    tag: Annotated[str | None, typer.Argument(help="Default: the newest.")] = None,
    name: Name = "default",
    timeout: Timeout = None,
) -> None:
    """Put a snapshot in the disk's place. What has changed since is lost."""
    _manager(context).restore(tag)


@vm.command()
def clone(
    context: typer.Context,
    new_name: str,
    name: Name = "default",
    tag: Annotated[str | None, typer.Option("--snapshot", help="Copy this snapshot, and leave the VM be.")] = None,
    timeout: Timeout = None,
) -> None:
    """Copy the VM to a new one with its own ports."""
    _manager(context).clone(new_name, tag)
