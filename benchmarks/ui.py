"""Times the UI in real Chromium: its start, a step's card, the live view, and opening long runs and lists.

Run `python -m benchmarks.ui`. Chromium is open before the clock starts, and shares the cores with the server.
"""

import json
import os
import tempfile
import time
from pathlib import Path
from statistics import median

import psutil
from PIL import Image, ImageDraw, ImageFont
from playwright.sync_api import expect

import omnitool
from tests.support.model_server import ModelServer, act, click, done
from tests.support.pages import chromium_page
from tests.support.ui import Ui, serving
from tests.support.x11 import Xvnc

CARDS, STEPS, RUNS, ELEMENTS = 20, 500, 2000, 300
WATCH_S = 5
_ANIMATION = """
import sys, tkinter as tk
root = tk.Tk()
root.geometry("1920x1080+0+0")
canvas = tk.Canvas(root, background="white")
canvas.pack(fill="both", expand=True)
canvas.create_image(0, 0, anchor="nw", image=(page := tk.PhotoImage(file=sys.argv[1])))
def scroll(tick=0):
    canvas.coords(1, 0, -(tick * 3 % 90))
    root.after(33, scroll, tick + 1)
scroll()
root.mainloop()
"""
_NOTE_CARDS = """() => {
    window.cards = []; window.thumbnails = [];
    const log = document.querySelector(".log");
    new MutationObserver(() => {
        while (cards.length < log.querySelectorAll(".step").length) cards.push(Date.now() / 1000);
    }).observe(log, {childList: true, subtree: true});
    log.addEventListener("load", () => thumbnails.push(Date.now() / 1000), true);
}"""
_COUNT_FRAMES = """(picture, ms) => new Promise((done) => {
    let frames = 0;
    picture.addEventListener("load", () => frames++);
    setTimeout(() => done(frames), ms);
})"""


def time_cards(ui: Ui, model: ModelServer) -> tuple[dict[str, float], omnitool.Run]:
    """From the time in the journal of a step's last effect."""
    targets = ["Calculator", *"123456789C987654321"[: CARDS - 2]]
    replies = [*(act(click(target)) for target in targets), act(done())]
    model.replies = [lambda _, reply=reply: time.sleep(0.5) or reply for reply in replies]
    ui.page.evaluate(_NOTE_CARDS)
    ui.send("Press some keys")
    run = ui.ends("Done")
    ui.until(lambda: ui.page.evaluate("thumbnails.length") >= len(run.steps))
    entries = map(json.loads, (run.folder / "journal.jsonl").read_text().splitlines())
    ended = {entry["step"]: entry["time"] for entry in entries}.values()
    figures = {}
    for name in ("cards", "thumbnails"):
        delays = [shown - end for shown, end in zip(ui.page.evaluate(name), ended, strict=True)]
        figures |= {f"{name}_median_s": median(delays), f"{name}_max_s": max(delays)}
    return figures, run


def watch(ui: Ui, server: psutil.Process, name: str) -> dict[str, float]:
    time.sleep(1)
    used = sum(server.cpu_times()[:2])
    frames = ui.screen.evaluate(_COUNT_FRAMES, WATCH_S * 1000)
    cores = (sum(server.cpu_times()[:2]) - used) / WATCH_S
    return {f"{name}_frames_per_s": frames / WATCH_S, f"{name}_server_cores": cores}


def time_opening(ui: Ui, run: omnitool.Run) -> dict[str, float]:
    """Neither has been read by the server before. Each step has as many elements as a spreadsheet's screen."""
    for number in range(RUNS - 2):
        (folder := ui.runs / f"20200101_000000_{number}").mkdir()
        (folder / "run.json").write_bytes((run.folder / "run.json").read_bytes())
    (long := ui.runs / "20200102_000000").mkdir()
    for path in run.folder.glob("*.png"):
        os.link(path, long / path.name)
    step = run.steps[1].model_dump(mode="json")
    step["elements"] = (step["elements"] * ELEMENTS)[:ELEMENTS]
    (long / "trajectory.json").write_text((json.dumps(step) + "\n") * STEPS)

    def seconds(place: str, condition: str) -> float:
        return ui.page.evaluate(
            f"""async () => {{
                const began = performance.now(), find = (selector) => document.querySelector(selector);
                location.hash = "{place}";
                while (!({condition})) await new Promise(requestAnimationFrame);
                return (performance.now() - began) / 1000;
            }}"""
        )

    listed = seconds("/runs", f"find('#runs .list h2')?.textContent === '{RUNS:,} runs'")
    expect(ui.page.locator("#runs .replay")).to_be_visible()
    last = f"find('#runs .replay aside h3')?.textContent.startsWith('Step {STEPS}')"
    opened = seconds(f"/runs/{long.name}/{STEPS}", f"{last} && find('#runs .frame img').naturalWidth")
    return {"list_of_2000_runs_s": listed, "run_of_500_steps_s": opened}


def page_of_text(path: Path) -> Path:
    """Scrolled, it changes the whole screen in each frame."""
    page = Image.new("RGB", (1920, 1200), "white")
    text = ("Invoice 00123 for May, 42.50   " * 10 + "\n") * 60
    ImageDraw.Draw(page).multiline_text((0, 0), text, "black", ImageFont.load_default(15), spacing=8)
    page.save(path)
    return path


def main() -> None:
    model = ModelServer()
    with tempfile.TemporaryDirectory() as folder, chromium_page(1366, 768) as page:
        began = time.monotonic()
        with serving(Path(folder), "--desktop", "sandbox", *model.flags) as (process, address):
            ui, server = Ui(page, address, Path(folder)), psutil.Process(process.pid)
            page.wait_for_function("document.body.dataset.state && document.querySelector('.screen img').naturalWidth")
            figures = {"usable_s": time.monotonic() - began}
            figures |= watch(ui, server, "still")
            cards, run = time_cards(ui, model)
            figures |= cards | time_opening(ui, run)
            with Xvnc(size="1920x1080") as xvnc:
                xvnc.launch("/usr/bin/python3", "-c", _ANIMATION, page_of_text(Path(folder) / "page.png"))
                ui.connect(xvnc.url)
                figures |= watch(ui, server, "moving_1080p")
    print(json.dumps({name: round(figure, 3) for name, figure in figures.items()} | {"load": os.getloadavg()[0]}))


if __name__ == "__main__":
    main()
