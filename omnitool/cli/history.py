"""The commands about earlier runs."""

import typer

commands = typer.Typer()
