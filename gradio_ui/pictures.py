"""Pictures made from screens: thumbnails, data addresses and the animation."""

import base64
import io
from collections.abc import Iterator
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

import omnitool
from gradio_ui.render import action_words, step_point, step_words

MAX_ANIMATED_STEPS = 1000
_RING = "#f43f5e"
_THUMBNAIL = (264, 166)
_CAPTION = 36

Point = tuple[int, int]


def load(path: Path | None) -> Image.Image:
    """A missing or damaged picture is a grey one, so that the rest of its run still shows."""
    try:
        return Image.fromarray(omnitool.decode_image(path.read_bytes() if path else b""))
    except (OSError, omnitool.InputError):
        return Image.new("RGB", (1280, 800), "#64748b")


def jpeg(image: Image.Image) -> bytes:
    data = io.BytesIO()
    image.save(data, "JPEG", quality=82, subsampling=0)
    return data.getvalue()


def data_address(image: Image.Image) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg(image)).decode()}"


def circled(image: Image.Image, point: Point | None, radius: int) -> Image.Image:
    if point:
        pen = ImageDraw.Draw(image)
        pen.circle(point, radius + 2, outline="white", width=radius // 5 + 4)
        pen.circle(point, radius, outline=_RING, width=radius // 5)
    return image


def thumbnail(image: Image.Image, point: Point | None) -> Image.Image:
    """The part of the screen around the target; with no target, all of it."""
    if point:
        width = min(image.width, max(440, image.width // 3))
        height = min(image.height, width * _THUMBNAIL[1] // _THUMBNAIL[0])
        left = min(max(point[0] - width // 2, 0), image.width - width)
        top = min(max(point[1] - height // 2, 0), image.height - height)
        image = circled(image, point, width // 12).crop((left, top, left + width, top + height))
    image.thumbnail(_THUMBNAIL)
    return image


def animation(opened: omnitool.OpenRun) -> bytes:
    if not 0 < len(opened) <= MAX_ANIMATED_STEPS:
        raise omnitool.InputError(f"An animation takes 1 to {MAX_ANIMATED_STEPS} steps; this run has {len(opened)}.")
    width = 960 if len(opened) <= 150 else 640  # every frame is held in memory
    frames = (_frame(*shot, width) for shot in _shots(opened))
    data = io.BytesIO()
    next(frames).save(data, "GIF", save_all=True, append_images=frames, duration=1200, loop=0)
    return data.getvalue()


def _shots(opened: omnitool.OpenRun) -> Iterator[tuple[Path | None, Point | None, str]]:
    for number in range(1, len(opened) + 1):
        step = opened.step(number)
        pictured = [effect for effect in step.effects if effect.before]
        for effect in pictured:
            yield opened.file(effect.before), effect.point, f"{number}. {action_words(effect)}"
        if not pictured:
            screen = opened.file(opened.run.screenshot(step).name)
            yield screen, step_point(step), f"{number}. {'; '.join(step_words(step))}"
    if final := opened.file("final.png"):
        yield final, None, f"{opened.run.outcome}: {opened.run.answer}"


def _frame(path: Path | None, point: Point | None, caption: str, width: int) -> Image.Image:
    screen = load(path)
    screen = circled(screen, point, screen.width // 50)
    screen.thumbnail((width, width * 5 // 8))
    frame = Image.new("RGB", (width, width * 5 // 8 + _CAPTION), "#0f172a")
    frame.paste(screen, ((width - screen.width) // 2, (frame.height - _CAPTION - screen.height) // 2))
    line = " ".join(caption[:200].split())
    ImageDraw.Draw(frame).text((12, frame.height - _CAPTION // 2), line, "white", ImageFont.load_default(17), "lm")
    return frame.quantize(method=Image.Quantize.FASTOCTREE)
