"""The command that makes training sets from runs."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from omnitool.cli import options
from omnitool.errors import one_line

commands = typer.Typer()
_LISTED = 10
_SECRET = {"secret": options.option(list[str], "A variable whose value is masked. Repeatable.", metavar="NAME")}


@commands.command()
@options.taking(options.RUN_FOLDER, options.PARSER, _SECRET)
def export(
    context: typer.Context,
    runs: Annotated[
        list[Path] | None, typer.Argument(metavar="[RUN]...", help="Runs, or folders of them. Default: the run folder.")
    ] = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="A new folder.")] = Path("tmp/export"),
    kind: Annotated[list[str] | None, typer.Option(help="chat, grounding or coco. Repeatable. Default: all.")] = None,
    outcome: Annotated[
        list[str] | None, typer.Option(help="Only runs that ended so, such as done. Repeatable.")
    ] = None,
    test_share: Annotated[float, typer.Option(help="The share of tasks that is held out.")] = 0.1,
    seed: Annotated[int, typer.Option(help="Holds out other tasks.")] = 0,
    as_json: options.Json = False,
) -> None:
    """Make chat, grounding and COCO training sets from runs."""
    import asyncio

    from rich.console import Console
    from rich.progress import track

    from omnitool import wiring
    from omnitool.datasets import export as sets
    from omnitool.executor.secrets import Secrets

    settings = options.settings_from(context)
    secrets, parser = Secrets.from_environment(settings.secret), wiring.make_parser(settings)
    kinds, outcomes = _words(kind) or sets.Choices.kinds, _words(outcome) or sets.OUTCOMES
    report = sets.export(
        [path.expanduser() for path in runs or [settings.run_folder]],
        output.expanduser(),
        sets.Choices(kinds, outcomes, test_share, seed, list(secrets.by_name.values())),
        lambda pixels: asyncio.run(parser.parse(pixels)),
        lambda items: track(items, "Runs", console=Console(stderr=True), disable=not sys.stderr.isatty()),
    )
    if as_json:
        return print(report.model_dump_json())
    for folder, cause in list(report.damaged.items())[:_LISTED]:
        print(one_line(f"Skipped {Path(folder).name}: {cause}"), file=sys.stderr)
    if len(report.damaged) > _LISTED:
        print(f"Skipped {len(report.damaged) - _LISTED} more; --json lists them.", file=sys.stderr)
    print(f"Runs: {_counted(report.outcomes)}")
    for name in dict.fromkeys(kinds):
        print(f"{name}: {_counted(report.rows.get(name, {})) or 'nothing'}")
    for name, reasons in report.left_out.items():
        print(f"Left out of {name}: {_counted(reasons)}")
    return print(f"The labels are model-labelled. Read {output / 'README.md'} before you share the sets.")


def _words(given: list[str] | None) -> list[str]:
    return [word for text in given or () for word in text.lower().replace(",", " ").split()]


def _counted(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.items())
