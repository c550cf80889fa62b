"""The commands for routines: learn and play."""

import typer

commands = typer.Typer()
