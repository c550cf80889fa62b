"""A key for each element that stays the same when its window moves, its state changes or others come and go."""

from collections import Counter
from dataclasses import replace

from xxhash import xxh3_64_hexdigest

from omnitool.screen import VALUE_ROLES, Element


def with_keys(elements: list[Element]) -> tuple[Element, ...]:
    """Look-alikes are told apart by the last unique text before them on their row, and then by their order.

    `elements` are in reading order.
    """
    identities = [_identity(element) for element in elements]
    totals, seen = Counter(identities), Counter[str]()
    keyed, caption = [], None
    for element, identity in zip(elements, identities, strict=True):
        if totals[identity] == 1 and element.is_words:
            caption = element
        elif (totals[identity] > 1 or element.role in VALUE_ROLES) and caption and caption.box.shares_row(element.box):
            identity += f"\n{caption.text}"
        seen[identity] += 1
        keyed.append(replace(element, key=xxh3_64_hexdigest(f"{identity}\n{seen[identity]}".encode())[:12]))
    return tuple(keyed)


def _identity(element: Element) -> str:
    if element.role in VALUE_ROLES:
        return "value"  # not its text, which is what the user changes
    # The role of a piece of text is judged from its surroundings, which change.
    return f"text\n{element.text}" if element.text else f"{element.role}\n{element.name}"
