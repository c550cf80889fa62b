"""The models' options, and the commands that are about a model."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from omnitool.cli import options
from omnitool.cli.options import Group, option
from omnitool.errors import InputError, Surprise, one_line

_SPACES = "pixels, 1000, 1000-yx, unit, resized or WxH. Default: by the model's name."
_SERVER: Group = {"base_url": option(str, "The model's server. Its key goes in OMNITOOL_API_KEY.")}
MODEL: Group = {
    "model": option(str, "PROVIDER:NAME. Default: by the keys that are set, or else a local server's."),
    **_SERVER,
    "discover": option(bool, "Adopt a local server if no model is named.", "--discover/--no-discover"),
    "pointing": option(str, "marks, coordinates or native. Default: what suits the provider."),
    "coordinates": option(str, f"The model's space: {_SPACES}"),
    "image_size": option(str, "Shrink screenshots to fit this.", metavar="WxH"),
    "mode": option(str, "orchestrated (a plan and a ledger; the default) or plain."),
    "screenshots": option(int, "How many recent ones to send; 0 for a text-only model. Default: 1"),
    "temperature": option(float, "Sent to the models that take it."),
    "effort": option(str, "none, minimal, low, medium, high, xhigh or max, for the models that take it."),
    "structured": option(bool, "Have the server enforce the reply's shape.", "--structured/--no-structured"),
    "model_timeout": option(float, "Seconds for one request. Default: 600"),
    "model_retries": option(int, "Of a request that fails. Default: 3"),
    "fallback": option(list[str], "Takes over when those before it fail. Repeatable.", metavar="MODEL[@URL]"),
    "ensemble": option(list[str], "Votes on answers, verdicts and places. Repeatable.", metavar="MODEL[@URL]"),
    "ground_model": option(str, "Finds what the main model describes: PROVIDER:NAME, or NAME with --ground-url."),
    "ground_url": option(str, "Its server. Its key goes in OMNITOOL_GROUND_API_KEY."),
    "ground_coordinates": option(str, f"Its space: {_SPACES}"),
    "price": option(str, "Dollars for a million tokens, such as 0.5/2.", metavar="IN/OUT"),
    "max_cost": option(float, "In US dollars."),
}
_ASKING = {name: kind for name, kind in MODEL.items() if name not in ("max_cost", "mode")}
commands = typer.Typer()


@commands.command()
@options.taking(options.DESKTOP, options.PARSER, _ASKING, {"secret": options.GUARDS["secret"]})
def ask(
    context: typer.Context,
    question: str,
    image: Annotated[Path | None, typer.Option(help="Ask about this picture, and not about the desktop.")] = None,
    verdict: Annotated[bool, typer.Option("--verdict", help="Answer yes or no; exit with 1 for no.")] = False,
    locate: Annotated[bool, typer.Option("--locate", help="Answer with the [x, y] of what is described.")] = False,
    as_json: options.Json = False,
) -> None:
    """Ask a model about the screen. Nothing is clicked or typed."""
    from omnitool.ask import Kind, ask_async
    from omnitool.images import read_image
    from omnitool.settings import Settings

    if verdict and locate:
        raise InputError("Give --verdict or --locate, and not both.")
    pixels = read_image(image) if image else None
    kind: Kind = "verdict" if verdict else "location" if locate else "answer"
    result = options.run_until_stopped(ask_async(question, Settings.load(**options.given(context)), kind, pixels))
    answer = list(result.answer) if isinstance(result.answer, tuple) else result.answer
    if as_json:
        print(json.dumps(vars(result) | {"usage": result.usage.model_dump()}))
    elif answer is not None:
        print("\n".join(map(one_line, (("no", "yes")[answer is True] if verdict else str(answer)).splitlines())))
    if answer is None:
        raise Surprise(f"{result.reason}.")
    raise typer.Exit(int(answer is False))


@commands.command()
@options.taking(_SERVER)
def models(
    context: typer.Context, provider: Annotated[str | None, typer.Argument()] = None, as_json: options.Json = False
) -> None:
    """List the providers, or one provider's models."""
    from omnitool.models import catalog
    from omnitool.models.endpoint import main_endpoint
    from omnitool.settings import Settings

    settings = Settings.load(**options.given(context), model=provider)
    if provider or context.params["base_url"]:
        listed = catalog.models_at(main_endpoint(settings.model_copy(update={"model": provider or "compatible"})))
        notes = {True: "  (vision)", False: "  (text only)", None: ""}
        rows, lines = [vars(each) for each in listed], [one_line(each.name) + notes[each.vision] for each in listed]
    else:
        known = catalog.providers(settings)
        rows, lines = [vars(each) for each in known], []
        for each in known:
            key = "has a key" if each.has_key else f"needs {each.key_variable}" if each.needs_key else ""
            lines.append(f"{each.name:<13}{each.title:<30}{each.default_model:<30}{key}".rstrip())
    print(json.dumps(rows) if as_json else "\n".join(lines))


@commands.command()
def key(
    provider: str,
    base_url: Annotated[str | None, typer.Option(help="Save it for this server alone.")] = None,
    forget: Annotated[bool, typer.Option("--forget", help="Delete the saved key.")] = False,
) -> None:
    """Save a provider's key, which is asked for or read from standard input."""
    from getpass import getpass

    from omnitool.models.keys import save_key
    from omnitool.models.presets import preset_named
    from omnitool.settings.saved import path_of

    title = preset_named(provider).title
    typed = None if forget else getpass(f"Key for {title}: ") if sys.stdin.isatty() else sys.stdin.read(10_000)
    save_key(provider, typed, base_url)
    print(f"The key is {'no longer' if forget else 'saved'} in {path_of('keys')}.")


@commands.command()
@options.taking(MODEL)
def defaults(
    context: typer.Context,
    unset: Annotated[list[str] | None, typer.Option(help="Remove a saved setting. Repeatable.", metavar="NAME")] = None,
) -> None:
    """Save these model options as the defaults, and show all that is saved."""
    from omnitool.models.presets import preset_named
    from omnitool.settings import save_settings, saved_settings

    changes = dict.fromkeys(name.lstrip("-").replace("-", "_") for name in unset or ()) | options.given(context)
    if model := changes.get("model"):
        preset_named(model.partition(":")[0])
    print(json.dumps(save_settings(**changes) if changes else saved_settings(), indent=2))
