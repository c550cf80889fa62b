"""Fetch the weights by name, so that neither code nor the AGPL detector comes along."""

import os
from pathlib import Path

from omniparserserver.omniparser.loading import require
from omnitool.errors import InputError

OMNIPARSER = "microsoft/OmniParser-v2.0"
FLORENCE = "microsoft/Florence-2-base"
DETECTOR = "icon_detect_v3/model.pt"
CAPTIONER = "icon_caption"


def download(folder: Path) -> list[str]:
    """Fill the folder, and return the server's flags for it."""
    folder = folder.expanduser().absolute()
    _fetch(OMNIPARSER, DETECTOR, folder, ("main", "refs/pr/37"))  # it was first published as a pull request
    _fetch(OMNIPARSER, f"{CAPTIONER}/config.json", folder)
    _fetch(OMNIPARSER, f"{CAPTIONER}/model.safetensors", folder)
    _fetch(FLORENCE, "tokenizer.json", folder / CAPTIONER)  # OmniParser ships none
    return [
        *("--som_model_path", str(folder / DETECTOR)),
        *("--caption_model_name", "florence2"),
        *("--caption_model_path", str(folder / CAPTIONER)),
    ]


def _fetch(repository: str, name: str, folder: Path, revisions: tuple[str, ...] = ("main",)) -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read when the client is imported
    hub, errors = require("huggingface_hub"), require("huggingface_hub.errors")
    for revision in revisions:
        try:
            hub.hf_hub_download(repository, name, revision=revision, local_dir=folder)
            return
        except (errors.RemoteEntryNotFoundError, errors.RevisionNotFoundError):
            continue
        except Exception as error:  # the hub client, its HTTP library and the disk share no narrower type
            raise InputError(
                f"Cannot download {name} of {repository} into {folder} ({error}). "
                "Check the connection and the folder, then try again."
            ) from error
    raise InputError(f"{repository} has no {name} at {' or '.join(revisions)}. Check HF_ENDPOINT, or copy the file in.")
