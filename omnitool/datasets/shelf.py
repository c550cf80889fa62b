"""Writes the sets as they come, so that memory stays flat: a folder of pictures and a metadata.jsonl for each split."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from omnitool.datasets.recorded import Picture
from omnitool.screen import ROLES


class Shelf:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.counts: dict[str, Counter[str]] = {}
        self._stored: dict[str, str] = {}

    def add(self, kind: str, split: str, picture: Picture, columns: dict[str, Any]) -> None:
        place, name = self.folder / kind / split, f"{picture.key}.png"
        place.mkdir(parents=True, exist_ok=True)
        self._store(picture, place / name)
        # `datasets` makes an `images` column of the first, which is what chat trainers take, and `image` of the second.
        row: dict[str, Any] = {"file_names": [name]} if kind == "chat" else {"file_name": name}
        row |= {"width": picture.box.width, "height": picture.box.height} | columns
        whole = json.loads(json.dumps(row, ensure_ascii=False).encode(errors="replace"))  # no half surrogate pairs
        with (place / "metadata.jsonl").open("a") as file:
            print(json.dumps(whole), file=file)
        self.counts.setdefault(kind, Counter())[split] += 1

    def write_coco(self, info: dict[str, Any]) -> None:
        for split in self.counts.get("coco", ()):
            categories = ({"id": id, "name": role, "supercategory": "element"} for id, role in enumerate(ROLES, 1))
            lists = {"categories": categories, "images": self._images(split), "annotations": self._annotations(split)}
            with (self.folder / "coco" / f"{split}.json").open("w") as file:
                file.write(f'{{"info": {json.dumps(info)}, "licenses": []')
                for name, items in lists.items():
                    file.write(f',\n"{name}": [')
                    file.writelines(",\n" * bool(index) + json.dumps(item) for index, item in enumerate(items))
                    file.write("]")
                file.write("}\n")

    def _store(self, picture: Picture, path: Path) -> None:
        if not path.exists():
            try:
                os.link(self._stored[picture.key], path)
            except (KeyError, OSError):  # the first of its kind, or a file system without links
                path.write_bytes(picture.png)
                self._stored[picture.key] = str(path)

    def _rows(self, split: str) -> Iterator[tuple[int, dict[str, Any]]]:
        with (self.folder / "coco" / split / "metadata.jsonl").open() as lines:
            yield from enumerate(map(json.loads, lines), 1)

    def _images(self, split: str) -> Iterator[dict[str, Any]]:
        for number, row in self._rows(split):
            yield {"id": number} | {name: value for name, value in row.items() if name != "objects"}

    def _annotations(self, split: str) -> Iterator[dict[str, Any]]:
        objects = (
            (number, one) for number, row in self._rows(split) for one in zip(*row["objects"].values(), strict=True)
        )
        for id, (image, (box, category, text)) in enumerate(objects, 1):
            shape = {"bbox": box, "area": box[2] * box[3], "iscrowd": 0}
            yield {"id": id, "image_id": image, "category_id": category, **shape, "text": text}
