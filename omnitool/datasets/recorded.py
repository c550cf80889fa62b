"""Pictures and elements as a run folder holds them, which may be damaged."""

import io
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from PIL import Image
from xxhash import xxh3_128_hexdigest

from omnitool.errors import InputError
from omnitool.images import decode_image, encode_png, within_limit
from omnitool.screen import Box, Element, Pixels


class LeftOut(Exception):
    """Why something is not exported, in a few words."""


@dataclass(frozen=True)
class Picture:
    """Copied as it is, and decoded only if it has to be."""

    png: bytes
    box: Box

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            if path.is_symlink() or not path.is_file():  # a link in someone else's folder could name any picture
                raise LeftOut("picture missing")
            with Image.open(io.BytesIO(data := path.read_bytes())) as image:
                image.verify()
            if image.format == "PNG" and within_limit(*image.size):
                return cls(data, Box(0, 0, *image.size))
            return cls.of(decode_image(data))
        except (OSError, SyntaxError, ValueError, InputError, Image.DecompressionBombError):
            raise LeftOut("picture damaged") from None

    @classmethod
    def of(cls, pixels: Pixels) -> Self:
        return cls(encode_png(pixels), Box.of(pixels))

    @cached_property
    def key(self) -> str:
        return xxh3_128_hexdigest(self.png)

    @cached_property
    def pixels(self) -> Pixels:
        try:
            return decode_image(self.png)
        except InputError:
            raise LeftOut("picture damaged") from None


def recorded_elements(items: list[dict[str, Any]], size: Box) -> tuple[Element, ...]:
    try:
        elements = tuple(Element.from_wire(item, size) for item in items)
        for element in elements:
            if not size.grown(max(size)).covers(element.box):
                raise ValueError
            words = (word.text for word in element.words)
            "".join([element.role, element.label, element.value, *element.states, *words])  # only texts join
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
        raise LeftOut("elements damaged") from None
    return elements
