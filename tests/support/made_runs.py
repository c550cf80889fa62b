"""Run folders written without a desktop, in our format and in OmniTool's."""

import asyncio
import json

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from omnitool import Settings, parse_actions
from omnitool.models.base import Usage
from omnitool.runs.step import Effect, Outcome, Step, omnitool_response
from omnitool.runs.writer import RunWriter
from omnitool.screen import Box, Element, Screen, Word

FIELD, BUTTON = Box(130, 20, 380, 54), Box(20, 90, 130, 124)


def page(caption="Name", value="", button="Next", size=(480, 240)):
    """A caption, its field and a button: marks 0, 1 and 2."""
    image = Image.new("RGB", size, "#e8e8e8")
    draw, font = ImageDraw.Draw(image), ImageFont.truetype("DejaVuSans.ttf", 16)

    def words(text, x, y):
        draw.text((x, y), text, "black", font)
        return (Word(text, Box(*map(int, draw.textbbox((x, y), text, font)))),) if text else ()

    draw.rectangle(FIELD, "white", "black")
    draw.rounded_rectangle(BUTTON, 6, "#9cc3f0", "#5588cc")
    label = words(f"{caption}:", 20, 27)
    elements = (
        Element("text", label[0].box, f"{caption}:", label),
        Element("field", FIELD, value, words(value, 138, 27)),
        Element("button", BUTTON, button, words(button, 75 - font.getlength(button) // 2, 97)),
    )
    pixels = np.asarray(image)
    return Screen(pixels, elements, pixels)


def write_run(folder, task, steps, outcome=Outcome.DONE):
    """Each step is a screen, an action, and its effect's fields. By default a mark is hit, and changes."""

    async def write():
        for number, (screen, action, fields) in enumerate(steps, 1):
            actions = parse_actions(json.dumps(action))
            box = screen.elements[action["target"]].box if "target" in action else None
            hit = {"point": box.centre, "changed": [box]} if box else {}
            step = Step(number=number, actions=actions, usage=Usage(calls=1))
            step.vlm_response_json = omnitool_response("", actions)
            await record.begin_step(step, screen)
            step.effects = [Effect(**{"action": json.dumps(action), "result": "sent"} | hit | fields)]
            record.end_step(step)

    record = RunWriter.create(task, Settings(run_folder=folder, model="compatible:scripted"))
    asyncio.run(write())
    record.finish(outcome, "")
    return record.run.folder


def write_omnitool_task(folder, steps):
    """Each step is a screen, a reply and a ledger. Like OmniTool, it adds to whatever the folder holds."""
    folder.mkdir(exist_ok=True)
    (folder / "plan.json").write_text("{'step 1': 'Sign in'}")
    for number, (screen, reply, ledger) in enumerate(steps, 1):
        for name in (f"screenshot_{number}.png", f"som_screenshot_{number}.png"):
            Image.fromarray(screen.pixels).save(folder / name)
        if "Box ID" in reply:
            reply = reply | {"box_centroid_coordinate": screen.elements[int(reply["Box ID"])].box.centre}
        line = {
            "screenshot_path": f"tmp\\outputs\\screenshot_{number}.png",
            "som_screenshot_path": f"tmp\\outputs\\som_screenshot_{number}.png",
            "screen_info": "".join(f"ID: {mark}, Text: {e.text}\n" for mark, e in enumerate(screen.elements)),
            "vlm_response_json": reply,
            "ledger": ledger and json.dumps(ledger),
        }
        with (folder / "trajectory.json").open("a") as file:
            print(json.dumps(line), file=file)
    return folder
