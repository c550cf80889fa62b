"""The command that checks a set-up."""

import json

import typer

from omnitool.cli import options
from omnitool.errors import OmnitoolError, one_line

commands = typer.Typer()


@commands.command()
@options.taking(options.DESKTOP, options.PARSER)
def doctor(context: typer.Context, as_json: options.Json = False) -> None:
    """Check the desktop, the parser and the guest helper."""
    from omnitool.doctor import check_all

    settings = options.settings_from(context)

    async def failures() -> list[str]:
        failed = []
        async for finding in check_all(settings):
            verdict = {True: "ok", False: "FAILED", None: "skipped"}[finding.ok]
            facts = {"name": finding.name, "ok": finding.ok, "detail": finding.detail}
            line = one_line(f"{verdict:<8}{finding.name}: {finding.detail}")
            print(json.dumps(facts) if as_json else line, flush=True)
            if finding.ok is False:
                failed.append(finding.name)
        return failed

    if failed := options.run_until_stopped(failures()):
        raise OmnitoolError(f"These checks failed: {', '.join(failed)}.")
