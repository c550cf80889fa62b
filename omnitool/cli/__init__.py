"""The command line. Commands import what they need when they run, so that --help is quick."""

import sys

import typer

from omnitool.cli import desktop, doctor, export, gym, history, mcp, models, routines, sandboxes, tasks, ui, vm
from omnitool.errors import OmnitoolError, one_line

app = typer.Typer(
    help="Type a task; a vision model does it on a desktop. With no command, the UI starts.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in (ui, tasks, desktop, models, routines, history, export, gym, mcp, doctor):
    app.add_typer(module.commands)
app.add_typer(sandboxes.sandbox, name="sandbox")
app.add_typer(vm.vm, name="vm")


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in ("-h", "--help")):
        arguments = ["ui", *arguments]
    try:
        sys.exit(app(arguments, prog_name="omnitool", standalone_mode=False))
    except (OmnitoolError, typer.TyperException) as error:
        message = error.format_message() if isinstance(error, typer.TyperException) else str(error)
        print(f"Error: {one_line(message)}", file=sys.stderr)
        sys.exit(error.exit_code)
    except (typer.Abort, KeyboardInterrupt):
        sys.exit(1)
