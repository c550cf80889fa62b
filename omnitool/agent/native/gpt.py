"""OpenAI's computer tool, whose calls hold a batch and may come with safety checks."""

import json

from omnitool.agent.native.conversation import Call, NativeDecider, Result
from omnitool.agent.native.tools import chord, unknown
from omnitool.models.adapter import Json
from omnitool.models.responses import Output, Responses
from omnitool.models.space import Space
from omnitool.screen import Pixels

_PIXELS_A_NOTCH = 100
_HISTORY_BUTTONS = {"back": "alt+left", "forward": "alt+right"}
_SKIPPED = "Not run: an earlier action of this turn failed."


class GptDecider(NativeDecider):
    model: Responses

    def __init__(self, model: Responses) -> None:
        super().__init__()
        self.model = model

    def _tools(self, own: list[Json], space: Space) -> list[Json]:
        kind = {"type": "function", "strict": False}
        ours = (
            {"name": each["name"], "description": each["description"], "parameters": each["schema"]} for each in own
        )
        return [{"type": "computer"}, *(kind | tool for tool in ours)]

    def _say(self, text: str, *images: Pixels) -> Json:
        return self.model.user_item(text, *images)

    def _replay(self, output: Output) -> list[Json]:
        return output.items

    def _cautions(self, output: Output) -> list[str]:
        checks = (check for item in output.items for check in item.get("pending_safety_checks") or ())
        return [f"the provider warns: {each.get('message') or each.get('code') or 'check this'}" for each in checks]

    def _read(self, output: Output, pointer: list[float] | None) -> tuple[list[Call], str]:
        calls = []
        for item in output.items:
            if item["type"] == "computer_call":
                batch = item.get("actions") or [item["action"]]
                calls.append(Call(item, [action for given in batch for action in _actions(given)]))
            elif item["type"] == "function_call":
                calls.append(Call.own(item, json.loads(item["arguments"])))
        summaries = (part["text"] for item in output.items for part in item.get("summary") or ())
        return calls, output.text or " ".join(summaries)

    def _answer(self, results: list[Result], news: str, screen: Pixels, crops: list[Pixels]) -> list[Json]:
        items, reports = [], []
        for result in results:
            item, words = result.call.item, _SKIPPED if result.state == "skipped" else result.words
            if item["type"] == "function_call":
                items.append({"type": "function_call_output", "call_id": item["call_id"], "output": words})
                continue
            picture = {"type": "computer_screenshot", "image_url": self.model.data_url(screen), "detail": "original"}
            answer = {"type": "computer_call_output", "call_id": item["call_id"], "output": picture}
            checks = item.get("pending_safety_checks")  # a conversation goes on only if they were approved
            items.append(answer | ({"acknowledged_safety_checks": checks} if checks else {}))
            reports.append(words + "\nThe rest of that batch was not run." * (result.state == "failed"))
        if not reports:
            return [*items, self._say(news, screen, *crops)]
        return [*items, self._say("\n".join(["# What came of your actions", *reports, "", news]), *crops)]


def _actions(given: Json) -> list[Json]:
    keys = chord(key.lower() for key in given.get("keys") or ()) or None
    at = {"target": [given.get("x"), given.get("y")], "hold": keys}
    match given["type"]:
        case "screenshot":
            return []
        case "click" if given.get("button") in _HISTORY_BUTTONS:
            return [{"action": "key", "keys": _HISTORY_BUTTONS[given["button"]]}]
        case "click":
            return [
                {"action": "click", "button": "middle" if given.get("button") == "wheel" else given.get("button"), **at}
            ]
        case "double_click":
            return [{"action": "click", "count": 2, **at}]
        case "move":
            return [{"action": "hover", "target": at["target"]}]
        case "drag":
            start, end = ([point["x"], point["y"]] for point in (given["path"][0], given["path"][-1]))
            return [{"action": "drag", "target": start, "to": end, "hold": keys}]
        case "scroll":
            axes = ((given.get("scroll_y"), "up", "down"), (given.get("scroll_x"), "left", "right"))
            turns = ((back if far < 0 else on, round(abs(far) / _PIXELS_A_NOTCH)) for far, back, on in axes if far)
            return [{"action": "scroll", "direction": way, "amount": min(max(n, 1), 200), **at} for way, n in turns]
        case "keypress":
            return [{"action": "key", "keys": keys}]
        case "type":
            return [{"action": "type", "text": given["text"]}]
        case "wait":
            return [{"action": "wait", "seconds": 1}]
    raise unknown(given["type"])
