"""The commands that measure and improve the agent: gym and tune."""

import typer

commands = typer.Typer()
