"""A scripted model behind a real Chat Completions server."""

import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Http:
    """A raw answer."""

    status: int
    body: str = ""
    headers: dict = field(default_factory=dict)


HANG = object()


def act(*actions, **fields):
    return {"actions": list(actions), **fields}


def click(target, **fields):
    return {"action": "click", "target": target, **fields}


def write(text, **fields):
    return {"action": "type", "text": text, **fields}


def key(keys):
    return {"action": "key", "keys": keys}


def expect(text, **fields):
    return {"action": "expect", "text": text, **fields}


def done(answer="finished"):
    return {"action": "done", "answer": answer}


def mark_of(prompt, text):
    return int(re.search(rf'^(\d+) [\w ]+ "{re.escape(text)}"', prompt, re.MULTILINE)[1])


def completion(text, finish_reason="stop", **fields):
    choice = {"index": 0, "finish_reason": finish_reason, "message": {"role": "assistant", "content": text}}
    return Http(200, json.dumps({"choices": [choice], **fields}), {"Content-Type": "application/json"})


class ModelServer:
    """Each of `replies` is a dict, a text, an Http, HANG, or a function from the prompt to one of those."""

    def __init__(self):
        self.replies, self.requests, self.headers = [], [], []
        self._closing = threading.Event()
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                outer.headers.append(dict(self.headers))
                outer.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
                if answer := outer._answer():
                    self.send_response(answer.status)
                    for name, value in answer.headers.items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(answer.body.encode())

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        self.settings = {"model": "compatible:scripted", "base_url": self.url}
        self.flags = ["--model", "compatible:scripted", "--base-url", self.url]
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def prompt(self, index):
        """The text of a request's messages, without the system prompt."""
        contents = [message["content"] for message in self.requests[index]["messages"][1:]]
        return "\n".join(content if isinstance(content, str) else content[0]["text"] for content in contents)

    def _answer(self):
        reply = self.replies.pop(0) if self.replies else Http(400, "the script has run out")
        if callable(reply):
            reply = reply(self.prompt(-1))
        if reply is HANG:
            self._closing.wait()
            return None
        if isinstance(reply, Http):
            return reply
        text = reply if isinstance(reply, str) else json.dumps(reply)
        return completion(text, usage={"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110})

    def close(self):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()
