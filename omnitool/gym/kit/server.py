"""Serves a task's site on the sandbox's own loopback, and stores what is posted to it. It returns once it listens."""

import json
import os
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs

SITE, OUTPUT = Path("/opt/kit/site"), Path("/var/kit")
# After two frames, the page has been drawn.
TELL_LOADED = b"""<script>addEventListener("load", () => requestAnimationFrame(() => requestAnimationFrame(() =>
fetch("/loaded", {method: "POST", body: JSON.stringify({instruction: window.instruction})}))))</script>"""
THANKS = b'<title>Thank you</title><body style="font: 18px sans-serif; margin: 40px"><h1>Thank you</h1>It is recorded.'


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self) -> None:
        path = Path(self.translate_path(self.path))
        path = path / "index.html" if path.is_dir() else path
        if path.suffix == ".html" and path.is_file():
            self._send(path.read_bytes() + TELL_LOADED)
        elif self.path == "/thanks":
            self._send(THANKS)
        else:
            super().do_GET()

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(errors="replace")
        is_form = "form-urlencoded" in self.headers.get("Content-Type", "")
        if is_form:
            body = json.dumps({name: ", ".join(values).replace("\r", "") for name, values in parse_qs(body).items()})
        with (OUTPUT / ("loaded.jsonl" if self.path == "/loaded" else "records.jsonl")).open("a") as file:
            print(body, file=file)
        self.send_response(303 if is_form else 204)
        self.send_header("Location", "/thanks")
        self.send_header("Content-Length", "0")
        self.end_headers()

    def _send(self, page: bytes) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(page)))
        self.end_headers()
        self.wfile.write(page)

    def log_message(self, format: str, *args: object) -> None:
        pass


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 8000), partial(Handler, directory=str(SITE)))
    if not os.fork():
        server.serve_forever()
