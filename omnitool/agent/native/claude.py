"""Anthropic's computer toolset, and the single tool of older models."""

from omnitool.agent.native.conversation import Call, NativeDecider, Result
from omnitool.agent.native.tools import chord, unknown
from omnitool.models.adapter import Json
from omnitool.models.anthropic_messages import AnthropicMessages
from omnitool.models.base import UnusableReply
from omnitool.models.presets import TOOLSET
from omnitool.models.responses import Output
from omnitool.models.space import Space
from omnitool.screen import Pixels

_SKIPPED = "Not executed: an earlier computer action in this turn failed."
_CLICKS = {
    "left_click": ("left", 1),
    "right_click": ("right", 1),
    "middle_click": ("middle", 1),
    "double_click": ("left", 2),
    "triple_click": ("left", 3),
}
_SWITCHED_OFF = ("cursor_position", "left_mouse_down", "left_mouse_up")
"""A button is never left down between actions: the guards judge a drag as a whole."""


class ClaudeDecider(NativeDecider):
    model: AnthropicMessages

    def __init__(self, model: AnthropicMessages) -> None:
        super().__init__()
        self.model = model

    def _tools(self, own: list[Json], space: Space) -> list[Json]:
        kind = self.model.endpoint.computer_tool
        computer: Json = {"type": kind, "configs": {name: {"enabled": False} for name in _SWITCHED_OFF}}
        if kind != TOOLSET:
            size = {"display_width_px": space.picture[0], "display_height_px": space.picture[1]}
            computer = {"type": kind, "name": "computer", **size} | (
                {} if "20250124" in kind else {"enable_zoom": True}
            )
        ours = (
            {"name": each["name"], "description": each["description"], "input_schema": each["schema"]} for each in own
        )
        return [computer, *ours]

    def _say(self, text: str, *images: Pixels) -> Json:
        return {"role": "user", "content": [self.model.text(text), *map(self.model.image, images)]}

    def _replay(self, output: Output) -> list[Json]:
        return [{"role": "assistant", "content": output.items}]

    def _read(self, output: Output, pointer: list[float] | None) -> tuple[list[Call], str]:
        calls = []
        for block in (block for block in output.items if block["type"] == "tool_use"):
            if verb := _computer_verb(block):
                pointer = block["input"].get("coordinate") or pointer
                calls.append(Call(block, _actions(verb, block["input"], pointer)))
            else:
                calls.append(Call.own(block, block["input"]))
        return calls, output.text or " ".join(block.get("thinking", "") for block in output.items).strip()

    def _answer(self, results: list[Result], news: str, screen: Pixels, crops: list[Pixels]) -> list[Json]:
        model, blocks = self.model, []
        done = [(each, _computer_verb(each.call.item)) for each in results if each.state == "ok"]
        zooms = [each for each, verb in done if verb == "zoom"]
        pictures = {id(each): crop for each, crop in zip(zooms[::-1], crops[::-1], strict=False)}
        asked = [each for each, verb in done[-1:] if verb == "screenshot" and each is results[-1]]
        pictures |= {id(each): screen for each in asked}
        for result in results:
            item = result.call.item
            block = {"type": "tool_result", "tool_use_id": item["id"]}
            block |= {"toolset_name": item["toolset_name"]} if item.get("toolset_name") else {}
            block |= {} if result.state == "ok" else {"is_error": True}
            words, picture = _SKIPPED if result.state == "skipped" else result.words, pictures.get(id(result))
            blocks.append(block | {"content": [model.text(words) if picture is None else model.image(picture)]})
        return [{"role": "user", "content": [*blocks, model.text(news), *([] if asked else [model.image(screen)])]}]


def _computer_verb(block: Json) -> str:
    if block.get("toolset_name") == "computer":
        return str(block["name"])
    return str(block["input"]["action"]) if block["name"] == "computer" else ""


def _actions(verb: str, given: Json, pointer: list[float] | None) -> list[Json]:
    keys = [chord(each.split("+")) for each in str(given.get("text") or "").split()]
    held = {"hold": "+".join(keys) or None}
    if verb in _CLICKS:
        if not pointer:
            raise UnusableReply(f"{verb} needs a coordinate")
        return [{"action": "click", "target": pointer, "button": _CLICKS[verb][0], "count": _CLICKS[verb][1], **held}]
    match verb:
        case "screenshot":
            return []
        case "mouse_move":
            return [{"action": "hover", "target": given["coordinate"]}]
        case "left_click_drag":
            return [{"action": "drag", "target": given["start_coordinate"], "to": given["coordinate"], **held}]
        case "scroll":
            wheel = {"direction": given["scroll_direction"], "amount": given["scroll_amount"]}
            return [{"action": "scroll", "target": given.get("coordinate"), **wheel, **held}]
        case "key":
            return [{"action": "key", "keys": each, "count": given.get("repeat")} for each in keys or [given["text"]]]
        case "hold_key":
            return [{"action": "hold", "keys": held["hold"], "seconds": given["duration"]}]
        case "type":
            return [{"action": "type", "text": given["text"]}]
        case "wait":
            return [{"action": "wait", "seconds": given.get("duration", 1)}]
        case "zoom":
            return [{"action": "zoom", "region": given["region"]}]
    if verb in _SWITCHED_OFF:
        raise UnusableReply(f"{verb} is switched off; use left_click or left_click_drag")
    raise unknown(verb)
