"""`omnitool sandbox`: keeping sandboxes running, and managing their homes."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from omnitool.cli import options
from omnitool.errors import InputError

if TYPE_CHECKING:
    from omnitool.settings import Settings

sandbox = typer.Typer(
    help="Keep a sandbox desktop running between commands; give it a program; clone, reset or erase one."
)
WHICH = {"desktop": options.option(str, "sandbox or sandbox:NAME")}
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]


@sandbox.command()
@options.taking(WHICH, options.SANDBOX)
def start(context: typer.Context) -> None:
    """Start the sandbox and leave it running."""
    from omnitool import wiring

    box = wiring.sandbox(_settings(context))
    options.run_until_stopped(box.start())
    print(f"The sandbox is running.\nVNC socket: {box.places.vnc_socket}\nThe sandbox's home: {box.places.home}")


@sandbox.command()
@options.taking(WHICH)
def stop(context: typer.Context) -> None:
    """End the sandbox and every program in it. Its home is kept."""
    from omnitool import wiring

    box = wiring.sandbox(_settings(context))
    was_running = box.running
    options.run_until_stopped(box.stop())
    print("The sandbox has stopped." if was_running else "The sandbox was not running.")


@sandbox.command("list")
def list_all() -> None:
    """Name each sandbox, with its state and home."""
    from omnitool import wiring

    for box in wiring.sandboxes():
        print(f"{box.places.desktop:24}  {'running' if box.running else 'stopped'}  {box.places.home}")


@sandbox.command()
@options.taking(WHICH)
def install(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="Is seen, read-only, as /opt/kit.")],
    command: Annotated[str, typer.Option("--start", help="Such as: python3 /opt/kit/app.py")],
) -> None:
    """Give the sandbox a copy of your own program, which it opens whenever it starts."""
    from omnitool import wiring
    from omnitool.desktop.sandbox import homes
    from omnitool.files import write_whole

    box = wiring.sandbox(settings := _settings(context))
    if (folder / "start.sh").exists():
        raise InputError(f"The sandbox writes its own start.sh. Give the one in {folder} another name.")
    if box.places.root.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{folder} holds the sandbox itself. Name the program's own folder.")
    with wiring.hold_desktop(settings):
        if box.running:
            raise InputError(f"It is running. First: omnitool sandbox stop --desktop {settings.desktop}")
        homes.replace(box.places.kit, folder)
        write_whole(box.places.kit / "start.sh", f'cd "$HOME"\n{command}\n'.encode())
    print(f"Use it with --desktop {settings.desktop}. What the program prints goes to {box.places.log}")


@sandbox.command()
@options.taking(WHICH)
def clone(context: typer.Context, name: str) -> None:
    """Make sandbox:NAME, with a copy of this one's home and program."""
    from omnitool import wiring
    from omnitool.settings import Settings

    settings, new = _settings(context, existing=True), Settings.load(desktop=f"sandbox:{name.removeprefix('sandbox:')}")
    twin = wiring.sandbox(new)
    with wiring.hold_desktop(new):
        if twin.places.home.exists():
            raise InputError(f"{new.desktop} exists. Pick another name, or erase it first.")
        options.run_until_stopped(twin.reset(wiring.sandbox(settings).places.home))
        twin.places.copy_kit(wiring.sandbox(settings).places)
    print(f"Use it with --desktop {new.desktop}. Its home: {twin.places.home}")


@sandbox.command()
@options.taking(WHICH)
def reset(
    context: typer.Context,
    home: Annotated[Path | None, typer.Option(exists=True, file_okay=False, help="Start from a copy of this.")] = None,
    yes: Yes = False,
) -> None:
    """Stop the sandbox, and replace its home with an empty one."""
    from omnitool import wiring

    box = wiring.sandbox(settings := _settings(context))
    _make_sure(box.places.home, yes)
    with wiring.hold_desktop(settings):
        options.run_until_stopped(box.reset(home))
    print(f"The sandbox's home is {f'a copy of {home}' if home else 'empty'}: {box.places.home}")


@sandbox.command()
@options.taking(WHICH)
def erase(context: typer.Context, yes: Yes = False) -> None:
    """Stop the sandbox, and remove it with its home."""
    from omnitool import wiring

    box = wiring.sandbox(settings := _settings(context, existing=True))
    _make_sure(box.places.home, yes)
    with wiring.hold_desktop(settings):
        options.run_until_stopped(box.erase())
    print(f"Erased {settings.desktop}.")


def _settings(context: typer.Context, existing: bool = False) -> "Settings":
    from omnitool import wiring
    from omnitool.settings import Settings

    settings = Settings.load(**options.given(context))
    if not settings.desktop.startswith("sandbox"):
        if context.params["desktop"]:
            raise InputError(f"--desktop {settings.desktop} is not a sandbox.")
        settings = settings.model_copy(update={"desktop": "sandbox"})
    if existing and not wiring.sandbox(settings).places.root.exists():
        raise InputError(f"There is no {settings.desktop}. `omnitool sandbox list` names them.")
    return settings


def _make_sure(home: Path, yes: bool) -> None:
    if home.exists() and not yes:
        if not sys.stdin.isatty():
            raise InputError(f"That would lose everything in {home}. Add --yes if you mean it.")
        typer.confirm(f"Lose everything in {home}?", abort=True)
