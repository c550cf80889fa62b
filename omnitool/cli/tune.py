"""The command that tunes the executor's parameters in the gym."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from omnitool.cli import options
from omnitool.cli.fleet import Ray
from omnitool.cli.gym_options import PLAY, Names, Out, Sandboxes, Seed, prepared
from omnitool.errors import InputError

commands = typer.Typer()


@commands.command()
@options.taking(*PLAY)
def tune(
    context: typer.Context,
    names: Names = None,
    generations: Annotated[int, typer.Option(min=1, max=1000, help="In all, counting those in --out.")] = 4,
    population: Annotated[int, typer.Option(min=1, max=200, help="New candidates in each generation.")] = 4,
    seed: Seed = 0,
    seeds: Annotated[int, typer.Option(min=1, max=100, help="Seeds of each task in each generation.")] = 1,
    out: Out = None,
    desktops: Sandboxes = 1,
    ray: Ray = None,
    promote: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Put its best values in force, if they gain.")
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take the last promotion back.")] = False,
    show: Annotated[bool, typer.Option("--show", help="List the parameters and their values.")] = False,
) -> None:
    """Evolve settling and matching parameters on gym tasks. With no --model, the reference solutions play."""
    import shlex

    from omnitool import fleet
    from omnitool.gym import catalogue, promotion, session, tuning

    if sum(map(bool, (promote, undo, show))) > 1 or (names and (undo or show)):
        raise InputError("Give one of --promote, --undo and --show; the last two take no tasks.")
    if undo or show:
        return print(f"Undone: {promotion.undo()}" if undo else _parameters())
    model, history = context.params["model"], tuning.History.read(promote.expanduser()) if promote else None
    if history and history.plan.model and not model:
        raise InputError(f"{promote} was tuned with a model, so its promotion needs --model too.")
    names = [str(Path(name).expanduser().absolute()) if catalogue.is_file(name) else name for name in names or ()]
    entries = catalogue.choose([*(history.plan.tasks or [""]), *names] if history else names)
    settings = prepared(context, [entry.task(seed) for entry in entries], not model, bool(model), ray)
    folder = (promote or out or session.new_folder(Path("tmp/tune"))).expanduser()
    arena = tuning.Arena(entries, settings, folder, fleet.spread(desktops, ray), bool(model))
    if history:
        print(f"Trying {tuning.differences(history.start, history.best)} on unseen seeds", flush=True)
        gains, evidence = options.run_until_stopped(promotion.promote(arena, history))
        print(f"{evidence}\n{'Promoted. To take it back: omnitool tune --undo' if gains else 'Not promoted.'}")
        raise typer.Exit(not gains)
    print(f"History: {folder}\nEach generation has {len(entries) * seeds * (population + 1)} episodes.", flush=True)
    plan = tuning.Plan(tasks=names, model=model, seed=seed, seeds=seeds, population=population)
    history = options.run_until_stopped(tuning.evolve(arena, plan, generations, partial(print, flush=True)))
    print(f"Best: {tuning.differences(history.start, history.best)}")
    if history.best != history.start:
        print(f"It is not in force. To test and promote it: omnitool tune --promote {shlex.quote(str(folder))}")
    return None


def _parameters() -> str:
    from omnitool.settings import tuned

    lines = [f"{'':16}{'value':>7}{'default':>9}  {'range':15}{'generation':>10}"]
    for row in tuned.drift():
        bounds = f"{row.low:g} to {row.high:g}"
        lines.append(f"{row.name:16}{row.value:7g}{row.default:9g}  {bounds:15}{row.generation:10}  {row.meaning}")
    return "\n".join(lines + [f"Promoted {each.promoted}. {each.evidence}" for each in tuned.promotions()])
