"""The commands that measure and improve the agent: gym and tune."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from omnitool.cli import options, tune
from omnitool.cli.fleet import Ray
from omnitool.cli.gym_options import PLAY, BestOf, Names, Out, Sandboxes, Seed, prepared
from omnitool.errors import InputError, one_line

if TYPE_CHECKING:
    from omnitool.gym.episode import Result
    from omnitool.gym.task import Task

commands = typer.Typer()
commands.add_typer(tune.commands)
MAX_EPISODES = 200_000


@commands.command()
@options.taking(*PLAY)
def gym(
    context: typer.Context,
    names: Names = None,
    draw: Annotated[int | None, typer.Option(min=1, help="Draw this many of each of TASKS, by the seed.")] = None,
    seed: Seed = 0,
    seeds: Annotated[int, typer.Option(min=1, help="How many seeds to run each task with.")] = 1,
    tries: Annotated[int, typer.Option("--tries", "-k", min=1, help="Runs of each seed, for all-of-k success.")] = 1,
    best_of: BestOf = 1,
    out: Out = None,
    desktops: Sandboxes = 1,
    ray: Ray = None,
    listing: Annotated[bool, typer.Option("--list", help="List the tasks, and run nothing.")] = False,
    solutions: Annotated[
        bool, typer.Option("--solutions", help="Play the reference solutions, with no model.")
    ] = False,
    prove: Annotated[bool, typer.Option("--prove", help="Prove the checkers, with no model.")] = False,
    as_json: options.Json = False,
) -> None:
    """Measure the agent on seeded tasks, each in a fresh sandbox and judged by its program's own state."""
    import sys

    from omnitool import fleet
    from omnitool.gym import catalogue, proof, report, session
    from omnitool.gym.episode import Episode, Player
    from omnitool.settings import tuned

    if (prove or solutions) and best_of > 1:
        raise InputError("--best-of needs a model, so it cannot go with --prove or --solutions.")
    entries = catalogue.choose(names or (), draw, seed)
    if len(entries) * seeds * tries > MAX_EPISODES:
        raise InputError(f"That is over the limit of {MAX_EPISODES:,} episodes.")
    tasks = [entry.task(number) for number in range(seed, seed + seeds) for entry in entries]
    if listing:
        return _list(tasks, as_json)
    settings = prepared(context, tasks, not prove and solutions, with_model=not (prove or solutions), ray=ray)
    player: Player = "solution" if solutions else "model"
    episodes = [
        Episode(task=task, attempt=attempt, player=player, best_of=best_of, tuning=tuned.current())
        for attempt in range(1, tries + 1)
        for task in tasks
    ]
    folder = out.expanduser() if out else session.new_folder(Path("tmp/gym"))
    progress = sys.stderr if as_json else sys.stdout
    print(f"Results: {folder}", file=progress, flush=True)

    def show(result: "Result") -> None:
        print(one_line(_proved(result) if prove else _played(result)), file=progress, flush=True)

    episodes = proof.episodes(tasks) if prove else episodes
    results = options.run_until_stopped(
        session.run_session(episodes, settings, folder, fleet.spread(desktops, ray), show)
    )
    if prove:
        flawed = {result.key: proof.flaw(result) for result in results if proof.flaw(result)}
        words = f"{len(results) - len(flawed)} of {len(results)} runs were judged as they should be."
        print(_json({"runs": len(results), "flaws": flawed}) if as_json else words)
        raise typer.Exit(1 if flawed else 0)
    summary = report.summarise(results, None if solutions else settings.model)
    report.save(summary, folder)
    print(summary.model_dump_json() if as_json else f"\n{report.as_text(summary)}\nPlot: {folder / 'plot.png'}")
    raise typer.Exit(4 if summary.total.errors else int(summary.total.success < 1))


def _list(tasks: list["Task"], as_json: bool) -> None:
    if as_json:
        facts = {"name", "suite", "seed", "instruction", "fewest_steps", "impossible"}
        print(_json([task.model_dump(include=facts) for task in tasks]))
        return
    width = max(len(task.name) for task in tasks)
    for task in tasks:
        words = "" if task.program == "miniwob" else one_line(task.instruction) + " (impossible)" * task.impossible
        print(f"{task.name:{width}}  {task.fewest_steps or '-'}  {words}".rstrip())


def _played(result: "Result") -> str:
    course = f"{result.outcome} in {result.totals.steps} steps, {result.totals.seconds:.1f} s"
    reasons = [result.answer] if result.outcome == "error" else result.problems
    return f"{'pass' if result.passed else 'FAIL'}  {result.task} (seed {result.seed}): {'; '.join([course, *reasons])}"


def _proved(result: "Result") -> str:
    from omnitool.gym.proof import flaw

    verdict = flaw(result) or ("passed" if result.passed else f"failed: {result.problems[0]}")
    return f"{'WRONG' if flaw(result) else 'ok   '} {result.task} (seed {result.seed}), {result.player}: {verdict}"


def _json(value: object) -> str:
    import json

    return json.dumps(value)
