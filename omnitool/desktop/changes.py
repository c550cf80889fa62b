"""Where two pictures of a screen differ."""

import cv2
import numpy as np

from omnitool.screen import Box, Pixels

_NOISE = 7  # the largest step in a colour channel that no eye would see
_WINDOW = 80, 45
_JOIN = np.ones((7, 7), np.uint8)  # so that the letters of a word make one region


def changed_regions(before: Pixels, after: Pixels, within: Box | None = None, carets: bool = False) -> list[Box]:
    """Boxes around what differs, leaving out text carets unless they are asked for."""
    if before is after:
        return []
    if before.shape != after.shape:
        return [Box.of(after)]
    if within:
        within = within.intersection(Box.of(after))
        inside = changed_regions(within.crop(before), within.crop(after), None, carets) if within.area else []
        return [region.moved(within.left, within.top) for region in inside]
    # As one wide grey image, a frame is scanned without a pass to merge its channels.
    wide = cv2.threshold(cv2.absdiff(before, after).reshape(len(after), -1), _NOISE, 255, cv2.THRESH_BINARY)[1]
    x, y, width, height = cv2.boundingRect(wide)
    if not width:
        return []
    extent = Box(x // 3, y, (x + width + 2) // 3, y + height)
    mask = cv2.cvtColor(extent.crop(wide.reshape(after.shape)), cv2.COLOR_RGB2GRAY)
    regions = []
    for outline in cv2.findContours(cv2.dilate(mask, _JOIN), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        loose = Box.sized(*cv2.boundingRect(outline))
        tight = Box.sized(*cv2.boundingRect(loose.crop(mask)))
        if carets or not _is_caret(tight):
            regions.append(tight.moved(extent.left + loose.left, extent.top + loose.top))
    return regions


def is_blank(pixels: Pixels) -> bool:
    """All of one colour. A sparse sample decides nearly every screen."""
    return all((sample == pixels[0, 0]).all() for sample in (pixels[::32, ::32], pixels))


def is_window_sized(region: Box) -> bool:
    """Larger than a tooltip, a clock or a line of text."""
    return region.width >= _WINDOW[0] and region.height >= _WINDOW[1]


def is_framed(before: Pixels, after: Pixels, region: Box) -> bool:
    """Whether the change has long straight edges both ways, as a window has and text or a filling list has not."""
    if before.shape != after.shape:
        return True
    mask = _differing(before, after, region)
    edges = (np.ones(shape, np.uint8) for shape in ((1, _WINDOW[0]), (_WINDOW[1], 1)))
    return all(cv2.erode(mask, edge, borderValue=0).any() for edge in edges)


def is_tinted(before: Pixels, after: Pixels, region: Box) -> bool:
    """Whether most of the region has changed, as under a highlight and not with a new text."""
    return before.shape == after.shape and bool(_differing(before, after, region).mean() > 0.7)


def _differing(before: Pixels, after: Pixels, region: Box) -> Pixels:
    return np.asarray(cv2.absdiff(region.crop(before), region.crop(after)).max(axis=2) > _NOISE, np.uint8)


def _is_caret(region: Box) -> bool:
    return region.width <= 2 and 8 <= region.height <= 64
