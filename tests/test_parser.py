"""The parser server, over HTTP."""

import base64
import io
import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pytest
import requests
from PIL import Image, ImageDraw, ImageFont

from omniparserserver.admission import MAX_REQUESTS
from omnitool.images import decode_image
from omnitool.screen import Box, Element
from tests.support.commands import assert_refused, cli
from tests.support.x11 import free_port, wait_for

LATIN = ImageFont.truetype("DejaVuSans.ttf", 14)
CJK = ImageFont.truetype("NotoSansCJK-Regular.ttc", 16)
BUTTONS = ["Größe", "保存", "設定", "7"]


def window():
    image = Image.new("RGB", (640, 300), "#efefef")
    draw = ImageDraw.Draw(image)
    for left, menu in ((12, "File"), (52, "Edit"), (96, "View")):
        draw.text((left, 10), menu, "black", LATIN)
    draw.text((12, 70), "Invoice number 00123", "black", LATIN)
    draw.rectangle((200, 64, 460, 92), "white", "#777777")
    for index, label in enumerate(BUTTONS):
        left = 20 + 110 * index
        draw.rounded_rectangle((left, 140, left + (90 if len(label) > 1 else 50), 174), 4, "#e0e0e0", "#777777")
        draw.text((left + (45 if len(label) > 1 else 25), 157), label, "black", CJK if label[0] > "z" else LATIN, "mm")
    draw.regular_polygon((560, 240, 12), 5, fill="#d03030")
    return image


def saved(image, kind="PNG"):
    file = io.BytesIO()
    image.save(file, kind, quality=90)
    return file.getvalue()


def post(url, data):
    return requests.post(f"{url}/parse/", json={"base64_image": base64.b64encode(data).decode()}, timeout=60)


def elements(reply, image):
    return [Element.from_wire(item, Box(0, 0, *image.size)) for item in reply["parsed_content_list"]]


def test_omniparsers_reply_with_roles_and_word_boxes(parser_url):
    reply = post(parser_url, saved(window())).json()
    assert set(reply) == {"som_image_base64", "parsed_content_list", "latency"}
    for item in reply["parsed_content_list"]:
        assert set(item) >= {"type", "bbox", "interactivity", "content", "source"}
        assert item["type"] in ("text", "icon")
        assert all(0 <= edge <= 1 for edge in item["bbox"])
    found = elements(reply, window())
    assert [element.text for element in found if element.is_words] == ["File", "Edit", "View", "Invoice number 00123"]
    controls = [("field", ""), *(("button", label) for label in BUTTONS), ("icon", "")]
    assert [(element.role, element.text) for element in found if not element.is_words] == controls
    number = found[3].words[2]
    assert number.text == "00123"
    assert abs(number.box.left - (12 + LATIN.getlength("Invoice number "))) <= 5


def test_marks_do_not_hide_their_targets(parser_url):
    reply = post(parser_url, saved(window())).json()
    marked, original = decode_image(base64.b64decode(reply["som_image_base64"])), np.asarray(window())
    for element in elements(reply, window()):
        assert (element.box.grown(-1).crop(marked) == element.box.grown(-1).crop(original)).all()
        assert (element.box.grown(4).crop(marked) != element.box.grown(4).crop(original)).any()


@pytest.mark.parametrize(("mode", "kind"), [("RGB", "JPEG"), ("RGB", "WEBP"), ("RGBA", "PNG"), ("P", "PNG")])
def test_other_formats_by_upload(parser_url, mode, kind):
    image = window().quantize() if mode == "P" else window().convert(mode)
    reply = requests.post(f"{parser_url}/parse/upload/", files={"file": saved(image, kind)}, timeout=60).json()
    assert {element.text for element in elements(reply, image)} >= {"File", "Invoice number 00123", "Größe", "保存"}


@pytest.mark.parametrize("size", [(1, 1), (800, 600), (3000, 2)])
def test_a_blank_screen_has_no_elements(parser_url, size):
    assert post(parser_url, saved(Image.new("RGB", size))).json()["parsed_content_list"] == []


def test_bad_images_are_refused_with_the_cause(parser_url):
    not_base64 = requests.post(f"{parser_url}/parse/", json={"base64_image": "not base64!"}, timeout=5)
    for response, status, cause in [
        (post(parser_url, saved(window())[:2000]), 400, "cut off"),
        (post(parser_url, b"plain text"), 400, "not an image"),
        (post(parser_url, saved(Image.new("1", (30_000, 7_000)))), 413, "too large"),
        (not_base64, 400, "not base64"),
        (requests.post(f"{parser_url}/parse/", json={}, timeout=5), 422, "base64_image"),
    ]:
        assert response.status_code == status
        assert cause in response.json()["detail"]


def test_probe_answers_during_a_parse(parser_url):
    with ThreadPoolExecutor() as pool:
        parsing = pool.submit(post, parser_url, saved(window().resize((3200, 1500))))
        probes = 0
        while not parsing.done():
            probes += requests.get(f"{parser_url}/probe/", timeout=30).ok
    assert parsing.result().ok
    assert probes > 10


def test_the_parse_command_gives_the_servers_elements(parser_url, tmp_path):
    window().save("window.png")
    printed = json.loads(cli("parse", "window.png", "--json", "-o", "marked.png").stdout)
    assert printed["parsed_content_list"] == post(parser_url, saved(window())).json()["parsed_content_list"]
    assert Image.open("marked.png").size == window().size


def test_one_icon_and_no_text(parser_url):
    image = window().crop((500, 200, 640, 300))
    assert [element.role for element in elements(post(parser_url, saved(image)).json(), image)] == ["icon"]


def test_beyond_the_queue_it_answers_503_and_our_client_waits(parser_url, monkeypatch):
    window().save("window.png")
    head = b"POST /parse/ HTTP/1.1\r\nHost: parser\r\nContent-Length: 99\r\n\r\n"
    with ThreadPoolExecutor() as pool, ExitStack() as waiting:
        for _ in range(MAX_REQUESTS):
            waiting.enter_context(socket.create_connection(("127.0.0.1", int(parser_url.split(":")[2])))).sendall(head)
        assert wait_for(lambda: post(parser_url, saved(window())).status_code == 503)
        assert post(parser_url, saved(window())).headers["Retry-After"] == "1"
        assert requests.get(f"{parser_url}/probe/", timeout=5).ok
        monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{free_port()}")  # which loopback clients pass by
        command = pool.submit(cli, "parse", "window.png", "--parser-url", parser_url)
        with pytest.raises(TimeoutError):
            command.result(2.5)
    assert "Invoice number 00123" in command.result().stdout


def test_beyond_loopback_it_needs_a_token(monkeypatch):
    window().save("window.png")
    command = [sys.executable, "-m", "omniparserserver", "--host", "0.0.0.0", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, ExitStack() as ending:
        ending.callback(server.terminate)
        token = server.stdout.readline().strip().partition("=")[2]
        url = f"http://127.0.0.1:{server.stdout.readline().strip().rpartition(':')[2]}"
        assert post(url, saved(window())).status_code == 401
        assert requests.post(f"{url}/parse/upload/", files={"file": b""}, timeout=5).status_code == 401
        monkeypatch.setenv("OMNITOOL_PARSER_TOKEN", "guess")
        assert_refused(cli("parse", "window.png", "--parser-url", url), 4, "OMNITOOL_PARSER_TOKEN")
        monkeypatch.setenv("OMNITOOL_PARSER_TOKEN", token)
        assert "Größe" in cli("parse", "window.png", "--parser-url", url).stdout
