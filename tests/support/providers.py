"""Local servers that hold requests to each provider's published rules, and answer from a script."""

import base64
import hashlib
import io
import json
import math
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise

import numpy as np
from PIL import Image

from omnitool.agent.decide import open_decider
from omnitool.agent.situation import Situation
from omnitool.models.connect import choose_model
from omnitool.models.presets import PRESETS
from omnitool.runs.step import Effect
from omnitool.screen import Box, Element, Screen
from omnitool.settings import Settings
from tests.support.model_server import HANG, Http

KEY = "sk-the-right-key"
TOOLSET = "computer_toolset_20260801"
_BETAS = {"computer_20251124": "computer-use-2025-11-24", "computer_20250124": "computer-use-2025-01-24"}


class Broken(Exception):
    """A rule."""


def need(condition, rule):
    if not condition:
        raise Broken(rule)


def walk(value):
    yield value
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from walk(child)


def pictures(request):
    found = (re.match(r"(data:image/jpeg;base64,)?(/9j/.*)", each) for each in walk(request) if isinstance(each, str))
    return [Image.open(io.BytesIO(base64.b64decode(match[2]))) for match in found if match]


def words(request):
    """All of its text, without pictures."""
    return "\n".join(each for each in walk(request) if isinstance(each, str) and "/9j/" not in each[:40])


def use(name, **given):
    """A call of Anthropic's computer toolset."""
    return {"type": "tool_use", "name": name, "toolset_name": "computer", "input": given}


def tool(name, /, **given):
    """A call of one of our tools, for either provider."""
    return {"type": "tool_use", "name": name, "input": given}


def batch(*actions, checks=()):
    """A call of OpenAI's computer tool."""
    return {"type": "computer_call", "status": "completed", "actions": actions, "pending_safety_checks": checks}


def screen(width=640, height=400, *elements):
    pixels = np.full((height, width, 3), 255, np.uint8)
    return Screen(pixels, elements or (Element("button", Box(100, 100, 180, 130), "Save"),), pixels // 2)


class Session:
    """Drives a decider without a desktop. It is the meter too."""

    def __init__(self, **settings):
        self.settings = choose_model(Settings.load(**settings))
        self.steps, self.usages, self.exchanges = [], [], []
        self.add_usage, self.add_exchange = self.usages.append, self.exchanges.append

    async def __aenter__(self):
        self._opening = open_decider(self.settings, self)
        self.decider = await self._opening.__aenter__()
        return self

    async def __aexit__(self, *error):
        await self._opening.__aexit__(*error)

    async def step(self, seen=None, **situation):
        step = await self.decider.decide(Situation("Save the file", list(self.steps), seen or screen(), **situation))
        step.effects = [Effect(action=action.action, result="it worked") for action in step.actions]
        self.steps.append(step)
        return step


class Provider:
    """A reply is a text, a dict to send as JSON, a list of tool calls, an Http, HANG, or a function of the request."""

    def __init__(self, name, key=KEY):
        self.name, self.key, self.replies, self.requests, self.headers, self.broken = name, key, [], [], [], []
        self.pages = {"/models": {"data": [{"id": "listed"}]}}
        """What GET answers, by the path's ending."""
        self._closing, self._issued = threading.Event(), {}
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                data = self.rfile.read(int(self.headers["Content-Length"] or 0))
                headers = {name.lower(): value for name, value in self.headers.items()}
                if answer := outer._answer(self.path.partition("?")[0], headers, data):
                    self.send_response(answer.status)
                    for name, value in ({"Content-Type": "application/json"} | answer.headers).items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(answer.body.encode())

            do_GET = do_POST

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.port = self._server.server_port
        self._prefix = PRESETS[name].path or "/v1" * (name == "compatible")
        self.url = f"http://127.0.0.1:{self.port}{self._prefix}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def settings(self, model, **more):
        return {"model": f"{self.name}:{model}", "base_url": self.url, "api_key": self.key} | more

    def close(self):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, path, headers, data):
        self.headers.append(headers)
        shown = headers.get("authorization", "")
        if self.key and shown.removeprefix("Bearer ") != self.key and not shown.startswith("AWS4-HMAC-SHA256"):
            return Http(401, json.dumps({"error": {"message": f"Incorrect API key: {shown}"}}))
        if not data or path == "/api/show":
            path += json.loads(data)["model"] if data else ""
            page = next((page for ending, page in self.pages.items() if path.endswith(ending)), None)
            return Http(200, json.dumps(page)) if page else Http(404, '{"detail": "Not Found"}')
        self.requests.append(request := json.loads(data))
        kind = {"bedrock": "anthropic", "vertex": "anthropic", "groq": "chat", "dashscope": "chat"}
        kind = kind.get(PRESETS[self.name].wire, PRESETS[self.name].wire)
        try:
            need(path.startswith(self._prefix), f"no such path: {path}")
            getattr(self, f"_check_{kind}")(path.removeprefix(self._prefix), headers, request, len(data))
        except Broken as rule:
            self.broken.append(str(rule))
            return Http(400, json.dumps({"error": {"message": str(rule)}}))
        reply = self.replies.pop(0) if self.replies else Http(410, "the script has run out")
        reply = reply(request) if callable(reply) else reply
        if reply is HANG:
            return self._closing.wait() and None
        if isinstance(reply, Http):
            return reply
        reply = json.dumps(reply) if isinstance(reply, dict) else reply
        return Http(200, json.dumps(getattr(self, f"_write_{kind}")(request, reply)))

    def _check_chat(self, path, headers, request, size):
        need(path == "/chat/completions", f"no such path: {path}")
        roles = [message["role"] for message in request["messages"]]
        need(all(one != other for one, other in pairwise(roles)), "roles must alternate")
        shape = request.get("response_format", {})
        if shape.get("type") == "json_schema":
            _check_schema(shape["json_schema"]["schema"])
        need(shape.get("type") != "json_object" or "json" in words(request["messages"]).lower(), "say JSON")
        need(not ("gemini-3.8" in request["model"] and "temperature" in request), "no sampling parameters")
        need(self.name != "ollama" or "tool_choice" not in request, "no tool_choice")
        if self.name == "groq":
            need(
                len(pictures(request)) <= 3 and size <= 4_000_000 and request.get("n", 1) == 1, "too many or too large"
            )

    def _write_chat(self, request, reply):
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": reply}}
        return {"choices": [choice], "usage": {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}}

    def _check_responses(self, path, headers, request, size):
        need(path == "/responses", f"no such path: {path}")
        need(not request.keys() & {"temperature", "top_p", "stop", "max_tokens"}, "unsupported parameter")
        need(request["store"] is False and "previous_response_id" not in request, "it would be kept for 30 days")
        if "text" in request:
            _check_schema(request["text"]["format"]["schema"])
        need(
            all(each == {"type": "computer"} or each["type"] == "function" for each in request.get("tools", ())), "tool"
        )
        need(all(_patches(each, 32) <= 2500 for each in pictures(request)), "the picture would be shrunk")
        items = request["input"]
        answers = {each["call_id"]: each for each in items if each.get("type", "").endswith("_output")}
        calls = {each["call_id"]: each for each in items if each.get("type", "").endswith("_call")}
        need(answers.keys() == calls.keys(), "every call needs its output")
        for name, call in calls.items():
            need(self._issued[name] in items and "encrypted_content" in self._issued[name], "its reasoning is missing")
            if call["type"] == "computer_call":
                need(answers[name]["output"]["type"] == "computer_screenshot", "the output is a screenshot")
                acknowledged = answers[name].get("acknowledged_safety_checks", [])
                need(acknowledged == call["pending_safety_checks"], "unacknowledged safety check")

    def _write_responses(self, request, reply):
        number = len(self.requests)
        reasoning = {"type": "reasoning", "id": f"rs_{number}", "summary": []}
        reasoning |= {"encrypted_content": "x"} if "reasoning.encrypted_content" in request.get("include", ()) else {}
        output = [reasoning]
        if isinstance(reply, str):
            output.append({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply}]})
        for index, call in enumerate(() if isinstance(reply, str) else reply):
            if call["type"] == "tool_use":
                need(call["name"] in [each.get("name") for each in request["tools"]], "not offered")
                call = {"type": "function_call", "name": call["name"], "arguments": json.dumps(call["input"])}
            output.append(call | {"id": f"item_{number}_{index}", "call_id": f"call_{number}_{index}"})
            self._issued[output[-1]["call_id"]] = reasoning
        usage = {"input_tokens": 1000, "output_tokens": 100, "input_tokens_details": {"cached_tokens": 0}}
        return {"id": f"resp_{number}", "status": "completed", "output": output, "usage": usage}

    def _check_anthropic(self, path, headers, request, size):
        routes = {
            "anthropic": "/v1/messages",
            "bedrock": "/model/[^/]+/invoke",
            "vertex": "/projects/[^/]+/locations/[^/]+/publishers/anthropic/models/[^/]+:rawPredict",
        }
        need(re.fullmatch(routes[self.name], path), f"no such path: {path}")
        need("anthropic-version" in headers or "anthropic_version" in request, "no version")
        model, messages = request.get("model", path), request["messages"]
        older = re.search("4-[56]", model)
        need(not request.keys() & {"temperature", "top_p", "top_k", "tool_choice"}, "removed parameter")
        need(request.get("thinking", {"type": "adaptive"})["type"] == "adaptive", "no budget")
        need(messages[0]["role"] == messages[-1]["role"] == "user" and request["max_tokens"] <= 21_333, "no prefill")
        need(sum(isinstance(each, dict) and "cache_control" in each for each in walk(request)) <= 4, "4 breakpoints")
        need(
            all(
                each["text"].strip() for each in walk(messages) if isinstance(each, dict) and each.get("type") == "text"
            ),
            "empty",
        )
        edge, tokens = (1568, 1568) if older else (2576, 4784)
        images = pictures(request)
        need(all(max(each.size) <= edge and _patches(each, 28) <= tokens for each in images), "it would be shrunk")
        need(size <= 32e6 and (len(images) <= 20 or all(max(each.size) <= 2000 for each in images)), "many images")
        if "format" in request.get("output_config", {}):
            _check_schema(request["output_config"]["format"]["schema"])
        for computer in (each for each in request.get("tools", ()) if "type" in each):
            if older:
                need(
                    _BETAS.get(computer["type"], "none") in headers.get("anthropic-beta", ""), "the tool needs its beta"
                )
                need((computer["display_width_px"], computer["display_height_px"]) == images[0].size, "display size")
            else:
                need(computer["type"] == TOOLSET and computer.keys() <= {"type", "configs"}, "only the toolset")
        for index, message in enumerate(messages):
            blocks = message["content"]
            if message["role"] == "assistant" and "tools" in request:
                need(blocks[0].get("signature") == _signature(request, index), "history is append-only")
                calls, answers = [each for each in blocks if each["type"] == "tool_use"], messages[index + 1]["content"]
                for call, answer in zip(calls, answers, strict=False):
                    need(answer.get("tool_use_id") == call["id"], "each tool_use needs its result, first")
                    need(answer.get("toolset_name") == call.get("toolset_name"), "repeat toolset_name")
                    need(not answer.get("is_error") or answer["content"][0]["type"] == "text", "an error has text")
                need(len(answers) >= len(calls), "each tool_use needs its result")

    def _write_anthropic(self, request, reply):
        content = [{"type": "thinking", "thinking": "", "signature": _signature(request, len(request["messages"]))}]
        if isinstance(reply, str):
            content.append({"type": "text", "text": reply})
        else:
            content += [call | {"id": f"toolu_{len(self.requests)}_{index}"} for index, call in enumerate(reply)]
        usage = {"input_tokens": 1000, "output_tokens": 100}
        stop = "end_turn" if isinstance(reply, str) else "tool_use"
        return {"type": "message", "role": "assistant", "content": content, "stop_reason": stop, "usage": usage}


def _signature(request, turns):
    before = json.dumps([request.get("system"), request.get("tools"), request["messages"][:turns]])
    return hashlib.sha256(before.replace(', "cache_control": {"type": "ephemeral"}', "").encode()).hexdigest()


def _patches(image, side):
    return math.ceil(image.width / side) * math.ceil(image.height / side)


def _check_schema(schema):
    need(schema.get("type") == "object", "the root is an object")

    def check(node, depth):
        need(depth <= 10, "ten levels")
        need(
            node.keys() <= {"type", "properties", "required", "additionalProperties", "items", "anyOf", "enum"},
            "keyword",
        )
        need("type" in node or "anyOf" in node, "no type")
        if node.get("type") == "object":
            need(node["additionalProperties"] is False and node["required"] == [*node["properties"]], "all required")
        for child in (*node.get("properties", {}).values(), *node.get("anyOf", ()), *filter(None, [node.get("items")])):
            check(child, depth + 1)

    check(schema, 0)
