"""Times a fresh parser server through HTTP, against RapidOCR's defaults on the same images in the same run.

python -m benchmarks.parser_speed SCREENSHOT...
"""

import base64
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import numpy as np
import psutil
import requests
from rapidocr import RapidOCR

from omnitool.images import decode_image, encode_png
from omnitool.screen import Box, Pixels

ROUNDS = 3
LOAD_CLIENTS, LOAD_REQUESTS = 32, 64


@contextmanager
def server() -> Iterator[tuple[str, psutil.Process]]:
    command = [sys.executable, "-m", "omniparserserver", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        url = process.stdout.readline().split()[-1]
        requests.get(f"{url}/probe/", timeout=30).raise_for_status()
        yield url, psutil.Process(process.pid)
        process.terminate()


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def body_of(pixels: Pixels) -> bytes:
    return json.dumps({"base64_image": base64.b64encode(encode_png(pixels)).decode()}).encode()


def post(url: str, body: bytes) -> int:
    reply = requests.post(f"{url}/parse/", body, headers={"Content-Type": "application/json"}, timeout=300)
    reply.json()
    return reply.status_code


def unseen(pixels: Pixels, number: int) -> Pixels:
    """The same screen to the eye, but new to every cache."""
    return pixels ^ np.array([number % 8, number // 8 % 8, number // 64 % 8], np.uint8)


def main(paths: list[Path]) -> None:
    baseline, screens = RapidOCR(params={"Global.log_level": "error"}), [decode_image(p.read_bytes()) for p in paths]
    baseline(paths[0])
    for path, pixels in zip(paths, screens, strict=True):
        edited = pixels.copy()
        Box.sized(*Box.of(pixels).centre, 40, 16).crop(edited)[:] ^= 255
        times = []
        for _ in range(ROUNDS):
            start = time.perf_counter()
            with server() as (url, _):
                times.append([time.perf_counter() - start, *(seconds(post, url, body_of(p)) for p in (pixels, edited))])
        ready, first, second = map(median, zip(*times, strict=True))
        theirs = median(seconds(baseline, path) for _ in range(3))
        print(f"{path.name}: ready {ready:.2f} s, RapidOCR {theirs:.2f} s, first sight {first:.3f} s", end=" ")
        print(f"({theirs / first:.1f}x), after a small change {second:.3f} s ({theirs / second:.1f}x)")

    with server() as (url, process):
        for across, down in ((1, 1), (2, 1), (2, 2)):
            bodies = [
                body_of(
                    np.block(
                        [
                            [[unseen(screens[0], 64 * across * down + 8 * turn + 2 * x + y)] for x in range(across)]
                            for y in range(down)
                        ]
                    )
                )
                for turn in range(ROUNDS)
            ]
            taken, area = median(seconds(post, url, body) for body in bodies), across * down * Box.of(screens[0]).area
            print(f"{area / 1e6:.1f} megapixels: {taken:.3f} s, {process.memory_info().rss / 1e6:.0f} MB")

    with server() as (url, process), ThreadPoolExecutor(LOAD_CLIENTS) as clients:
        for batch in range(3):
            numbers = range(batch * LOAD_REQUESTS, (batch + 1) * LOAD_REQUESTS)
            codes = list(clients.map(lambda n: post(url, body_of(unseen(screens[n % len(screens)], n))), numbers))
            megabytes = process.memory_info().rss / 1e6
            print(f"load: {codes.count(200)} parsed, {codes.count(503)} turned away, {megabytes:.0f} MB")


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]] or sys.exit(__doc__))
