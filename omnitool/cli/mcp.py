"""The command that serves MCP."""

from pathlib import Path
from typing import Annotated

import typer

from omnitool.cli import options
from omnitool.cli.tasks import TASK

commands = typer.Typer()


@commands.command()
@options.taking(*TASK)
def mcp(
    context: typer.Context,
    routines: Annotated[
        Path, typer.Option(metavar="FOLDER", help="The routines and rows that a client may play.")
    ] = Path("routines"),
) -> None:
    """Serve the desktop to an MCP client, on standard input and output."""
    from omnitool.cli.mcp_server.tools import serve

    options.run_until_stopped(serve(options.settings_from(context), routines.expanduser()))
