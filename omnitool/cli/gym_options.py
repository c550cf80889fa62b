"""What the commands gym and tune share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from omnitool.cli import options
from omnitool.cli.models import MODEL
from omnitool.errors import InputError

if TYPE_CHECKING:
    from omnitool.gym.task import Task
    from omnitool.settings import Settings

PLAY = (
    MODEL,
    options.PARSER,
    options.BUDGETS,
    {name: options.GUARDS[name] for name in ("allow", "confirm", "forbid")},
    {"reflect": options.CHECKS["reflect"], "allow_code": options.SANDBOX["allow_code"]},
)
Names = Annotated[
    list[str] | None,
    typer.Argument(metavar="[TASKS]...", help="worlds, programs, miniwob, a task, a pattern or a .yaml file."),
]
Seed = Annotated[int, typer.Option(min=0, max=10**9, help="The first seed.")]
Sandboxes = Annotated[int, typer.Option("--desktops", min=1, metavar="N", help="Sandboxes at once.")]
BestOf = Annotated[
    int, typer.Option("--best-of", min=1, max=20, metavar="N", help="Make N rollouts, and have a judge pick one.")
]
Out = Annotated[
    Path | None,
    typer.Option("--out", "--run-folder", help="The folder for results. One that has some already is continued."),
]


def prepared(
    context: typer.Context, tasks: list["Task"], solved: bool, with_model: bool, ray: str | None
) -> "Settings":
    """The settings, once it is clear that these tasks can be run."""
    from omnitool import wiring
    from omnitool.gym import staging
    from omnitool.gym.suites import miniwob
    from omnitool.models.connect import choose_model
    from omnitool.settings import Settings

    # The environment's criteria and desktop are meant for the user's own tasks.
    ours = {"desktop": "sandbox", "expect": (), "expect_not": (), "check": (), "dry_run": False}
    settings = Settings.load(**options.given(context)).model_copy(update=ours)
    if solved and (open_ended := [task for task in tasks if not (task.solution or miniwob.has_solution(task))]):
        raise InputError(f"{open_ended[0].name} has no reference solution, so it needs a model.")
    if not ray:
        wiring.sandbox(settings)
        staging.check_programs(tasks)
    return choose_model(settings) if with_model else settings
