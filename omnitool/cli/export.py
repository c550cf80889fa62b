"""The command that makes training sets from runs."""

import typer

commands = typer.Typer()
