"""The models' options, and the commands that are about a model."""

import typer

from omnitool.cli.options import Group, option

MODEL: Group = {
    "model": option(str, "compatible:NAME, with --base-url"),
    "base_url": option(str, "A Chat Completions server. Its key goes in OMNITOOL_API_KEY."),
    "max_cost": option(float, "In US dollars."),
}
commands = typer.Typer()
