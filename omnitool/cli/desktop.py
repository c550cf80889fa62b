"""The commands that need no model: look, do, parse, doctor and sandbox."""

import json
from pathlib import Path
from typing import Annotated

import typer

from omnitool.cli import options
from omnitool.errors import InputError, OmnitoolError, Surprise, one_line

sandbox = typer.Typer(help="Keep the sandbox desktop running between commands.")


def look(
    context: typer.Context,
    desktop: options.Desktop = None,
    guest_url: options.GuestUrl = None,
    parser_url: options.ParserUrl = None,
    icon_folder: options.IconFolder = None,
    as_json: options.Json = False,
) -> None:
    """List what is on the desktop, and save a marked screenshot."""
    from omnitool import wiring
    from omnitool.cli import last_look
    from omnitool.executor.executor import Executor
    from omnitool.screen import Screen

    settings = options.settings_from(context)

    async def see() -> Screen:
        async with wiring.open_desktop(settings) as opened:
            return (await Executor(opened, wiring.make_parser(settings)).look()).screen

    screen = options.run_until_stopped(see())
    raw, marked = last_look.save(settings.desktop, screen)
    if as_json:
        paths = {"screenshot_path": str(raw), "som_screenshot_path": str(marked)}
        size = {"width": screen.box.width, "height": screen.box.height}
        print(json.dumps(paths | size | {"parsed_content_list": screen.to_wire()}))
    else:
        print(f"{screen.listing()}\nMarked screenshot: {marked}")


def do(
    context: typer.Context,
    actions: Annotated[list[str], typer.Argument(help="""Such as '{"action": "click", "target": "OK"}'""")],
    desktop: options.Desktop = None,
    sandbox_internet: options.Internet = None,
    keyboard: options.Keyboard = None,
    guest_url: options.GuestUrl = None,
    allow_code: options.AllowCode = None,
    parser_url: options.ParserUrl = None,
    icon_folder: options.IconFolder = None,
    as_json: options.Json = False,
) -> None:
    """Run actions in order, stopping at the first surprise."""
    from omnitool import wiring
    from omnitool.actions import Fail, parse_actions
    from omnitool.cli import last_look
    from omnitool.executor.executor import Executor

    settings, batch = options.settings_from(context), parse_actions(*actions)
    has_marks = any(isinstance(getattr(action, field, None), int) for action in batch for field in ("target", "to"))
    seen = last_look.load(settings.desktop) if has_marks else None

    async def act() -> None:
        async with wiring.open_desktop(settings) as opened:
            remaining = iter(batch)
            async for effect in Executor(opened, wiring.make_parser(settings)).run(batch, seen):
                failed = isinstance(next(remaining), Fail) or effect.surprise
                if as_json or not failed:
                    print(effect.model_dump_json() if as_json else one_line(str(effect)), flush=True)
                if failed:
                    raise Surprise(str(effect))

    options.run_until_stopped(act())


def parse(
    context: typer.Context,
    image: Path,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Save the marked image as PNG.")] = None,
    parser_url: options.ParserUrl = None,
    icon_folder: options.IconFolder = None,
    as_json: options.Json = False,
) -> None:
    """List the elements in a screenshot."""
    from omnitool import wiring
    from omnitool.images import decode_image, encode_png

    try:
        pixels = decode_image(image.read_bytes())
        if output and output.exists() and output.samefile(image):
            raise InputError("--output would overwrite the screenshot itself.")
        screen = options.run_until_stopped(wiring.make_parser(options.settings_from(context)).parse(pixels))
        if output:
            output.write_bytes(encode_png(screen.marked))
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None
    print(json.dumps({"parsed_content_list": screen.to_wire()}) if as_json else screen.listing())


def doctor(
    context: typer.Context,
    desktop: options.Desktop = None,
    keyboard: options.Keyboard = None,
    guest_url: options.GuestUrl = None,
    allow_code: Annotated[
        bool | None, typer.Option("--allow-code", help="Let the helper open a scratch window to click and type in.")
    ] = None,
    parser_url: options.ParserUrl = None,
    icon_folder: options.IconFolder = None,
    as_json: options.Json = False,
) -> None:
    """Check the desktop, the parser and the guest helper."""
    from omnitool.doctor import check_all

    settings = options.settings_from(context)

    async def failures() -> list[str]:
        failed = []
        async for finding in check_all(settings):
            verdict = {True: "ok", False: "FAILED", None: "skipped"}[finding.ok]
            facts = {"name": finding.name, "ok": finding.ok, "detail": finding.detail}
            line = one_line(f"{verdict:<8}{finding.name}: {finding.detail}")
            print(json.dumps(facts) if as_json else line, flush=True)
            if finding.ok is False:
                failed.append(finding.name)
        return failed

    if failed := options.run_until_stopped(failures()):
        raise OmnitoolError(f"These checks failed: {', '.join(failed)}.")


@sandbox.command()
def start(
    context: typer.Context, sandbox_internet: options.Internet = None, allow_code: options.AllowCode = None
) -> None:
    """Start the sandbox and leave it running."""
    from omnitool import wiring

    box = wiring.sandbox(options.settings_from(context))
    options.run_until_stopped(box.start())
    print(f"The sandbox is running.\nVNC socket: {box.places.vnc_socket}\nThe sandbox's home: {box.places.home}")


@sandbox.command()
def stop(context: typer.Context) -> None:
    """End the sandbox and every program in it. Its home is kept."""
    from omnitool import wiring

    box = wiring.sandbox(options.settings_from(context))
    was_running = box.running
    options.run_until_stopped(box.stop())
    print("The sandbox has stopped." if was_running else "The sandbox was not running.")
