"""The commands that need no model: look, do and parse."""

import json
from pathlib import Path
from typing import Annotated

import typer

from omnitool.cli import options
from omnitool.errors import InputError, NeedsPerson, Surprise, one_line

commands = typer.Typer()


@commands.command()
@options.taking(options.DESKTOP, options.PARSER, {"secret": options.GUARDS["secret"]})
def look(
    context: typer.Context,
    as_json: options.Json = False,
) -> None:
    """List what is on the desktop, and save a marked screenshot."""
    from omnitool import wiring
    from omnitool.cli import last_look
    from omnitool.screen import Screen

    settings = options.settings_from(context)

    async def see() -> Screen:
        async with wiring.open_desktop(settings) as opened:
            return (await wiring.make_executor(settings, opened).look()).screen

    screen = options.run_until_stopped(see())
    raw, marked = last_look.save(settings.desktop, screen)
    if as_json:
        paths = {"screenshot_path": str(raw), "som_screenshot_path": str(marked)}
        size = {"width": screen.box.width, "height": screen.box.height}
        print(json.dumps(paths | size | {"parsed_content_list": screen.to_wire()}))
    else:
        print(f"{screen.listing()}\nMarked screenshot: {marked}")


@commands.command()
@options.taking(options.DESKTOP, options.PARSER, options.GUARDS)
def do(
    context: typer.Context,
    actions: Annotated[list[str], typer.Argument(help="""Such as '{"action": "click", "target": "OK"}'""")],
    as_json: options.Json = False,
) -> None:
    """Run actions in order, stopping at the first surprise."""
    from omnitool import wiring
    from omnitool.actions import Fail, has_marks, parse_actions
    from omnitool.cli import last_look
    from omnitool.cli.terminal import terminal_control

    settings, batch = options.settings_from(context), parse_actions(*actions)
    seen = last_look.load(settings.desktop) if has_marks(batch) else None

    async def act() -> None:
        oversight = wiring.make_oversight(settings, terminal_control())
        async with wiring.open_desktop(settings) as opened:
            remaining = iter(batch)
            async for effect in wiring.make_executor(settings, opened, oversight=oversight).run(batch, seen):
                failed = isinstance(next(remaining), Fail) or effect.surprise
                if as_json or not failed:
                    print(effect.model_dump_json() if as_json else one_line(str(effect)), flush=True)
                if failed:
                    raise (NeedsPerson if effect.guard == "unattended" else Surprise)(str(effect))

    with wiring.hold_desktop(settings):
        options.run_until_stopped(act())


@commands.command()
@options.taking(options.PARSER)
def parse(
    context: typer.Context,
    image: Path,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Save the marked image as PNG.")] = None,
    as_json: options.Json = False,
) -> None:
    """List the elements in a screenshot."""
    from omnitool import wiring
    from omnitool.files import writing
    from omnitool.images import encode_png, read_image

    pixels = read_image(image)
    if output and output.exists() and output.samefile(image):
        raise InputError("--output would overwrite the screenshot itself.")
    screen = options.run_until_stopped(wiring.make_parser(options.settings_from(context)).parse(pixels))
    if output:
        with writing(output, InputError):
            output.write_bytes(encode_png(screen.marked))
    print(json.dumps({"parsed_content_list": screen.to_wire()}) if as_json else screen.listing())
