"""Templates. They escape all text, which comes from users, screens, models and file names."""

import re
from functools import cache
from importlib.resources import files
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined

import omnitool

_BOXES = re.compile(r"(small changes|a large area changed) at \[[\d, -]+\](?:, \[[\d, -]+\])*(; )?")


def render(template: str, **values: Any) -> str:
    # A file name or a model's reply can hold half of a surrogate pair, which UTF-8 cannot carry.
    return _templates().get_template(f"{template}.html").render(**values).encode(errors="replace").decode()


def static(name: str) -> str:
    return files("gradio_ui").joinpath("static", name).read_text("utf-8")


def seconds(value: float) -> str:
    if value >= 3600:
        return f"{value // 3600:.0f} h {value % 3600 // 60:.0f} min"
    if value >= 60:
        return f"{value // 60:.0f} min {int(value % 60)} s"
    return f"{value * 1000:.0f} ms" if value < 0.95 else f"{value:.1f} s"


def money(value: float | None) -> str:
    return "cost unknown" if value is None else f"${value:.4f}" if 0 < value < 1 else f"${value:,.2f}"


def size(count: int) -> str:
    return f"{count} B" if count < 1000 else f"{count / 1000:.0f} kB" if count < 10**6 else f"{count / 10**6:.1f} MB"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def without_boxes(result: str) -> str:
    """Where the screen changed matters to a model. A person wants to know what it says now."""
    return _BOXES.sub(lambda match: "" if match[2] else match[1], result)


def action_words(effect: omnitool.Effect | omnitool.Approval) -> str:
    """Without the target's coordinates, which the picture shows better."""
    return sentence(effect.action.replace(f" at {list(effect.point)}", "") if effect.point else effect.action)


def step_words(step: omnitool.Step) -> list[str]:
    """What a step did, a line for each action. OmniTool's folders have only the model's reply."""
    if step.effects or step.actions:
        return list(map(action_words, step.effects)) or ["No action was sent"]
    reply = step.vlm_response_json
    verb = str(reply.get("Next Action", "None")).replace("_", " ")
    mark = f" mark {reply['Box ID']}" if reply.get("Box ID") not in (None, "") else ""
    text = f' "{reply["value"]}"' if reply.get("value") else ""
    return ["Done" if verb == "None" else sentence(verb + mark + text)]


def step_point(step: omnitool.Step) -> tuple[int, int] | None:
    """The first target, on the screen that the step saw."""
    match step.effects[0].point if step.effects else step.vlm_response_json.get("box_centroid_coordinate"):
        case [int() as x, int() as y]:
            return x, y
    return None


def plan_position(run: omnitool.Run, step: omnitool.Step | None, plan: list[str], last: bool) -> int:
    """The item in hand, from 1: those before it are done. 0 if the agent does not say."""
    if last and run.outcome == "done":
        return len(plan) + 1
    position = step.vlm_response_json.get("Plan Step") if step else None
    return min(position, len(plan)) if isinstance(position, int) else 0


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("gradio_ui"), autoescape=True, undefined=StrictUndefined, auto_reload=False
    )
    templates.filters |= {each.__name__: each for each in (seconds, money, size, counted, sentence, without_boxes)}
    templates.filters["in_url"] = lambda text: quote(text, errors="replace")
    templates.globals |= {each.__name__: each for each in (action_words, step_words, step_point, plan_position)}
    templates.globals["took_over"] = omnitool.TOOK_OVER
    return templates
