"""The options of commands that can use many desktops."""

from typing import Annotated

import typer

Desktops = Annotated[
    str | None,
    typer.Option(
        "--desktops", metavar="N|LIST", help="Work on this many sandboxes at once, or on these desktops, with commas."
    ),
]
Ray = Annotated[
    str | None,
    typer.Option("--ray", metavar="ADDRESS", help="Put the workers on this Ray cluster: HOST:PORT, or auto."),
]
