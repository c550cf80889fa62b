"""The command that serves MCP."""

import typer

commands = typer.Typer()
