"""The command that checks a set-up."""

import json
from typing import Annotated

import typer

from omnitool.cli import options
from omnitool.cli.models import MODEL
from omnitool.errors import OmnitoolError, one_line

commands = typer.Typer()


@commands.command()
@options.taking(options.DESKTOP, options.PARSER, MODEL)
def doctor(
    context: typer.Context,
    models_only: Annotated[bool, typer.Option("--models-only", help="Check nothing but the models.")] = False,
    as_json: options.Json = False,
) -> None:
    """Check the desktop, the parser, the guest helper and the models."""
    from omnitool.doctor import check_all, check_models

    settings = options.settings_from(context)

    async def failures() -> list[str]:
        failed = []
        async for finding in (check_models if models_only else check_all)(settings):
            verdict = {True: "ok", False: "FAILED", None: "skipped"}[finding.ok]
            facts = {"name": finding.name, "ok": finding.ok, "detail": finding.detail}
            line = one_line(f"{verdict:<8}{finding.name}: {finding.detail}")
            print(json.dumps(facts) if as_json else line, flush=True)
            if finding.ok is False:
                failed.append(finding.name)
        return failed

    if failed := options.run_until_stopped(failures()):
        raise OmnitoolError(f"These checks failed: {', '.join(failed)}.")
