"""OmniParser's icon captioner: a fine-tuned Florence-2, run by transformers' own classes."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from omniparserserver.omniparser.florence_layout import native_config, native_weights
from omniparserserver.omniparser.loading import reading, require, require_device, require_file
from omnitool.errors import InputError, how_to_add
from omnitool.screen import Pixels

SIDE = 64
MAX_TOKENS = 20
# What Florence-2's processor makes of <CAPTION>, and how it normalises.
PROMPT = "What does the image describe?"
MEAN = np.array([0.485, 0.456, 0.406], np.float32)
STD = np.array([0.229, 0.224, 0.225], np.float32)


class Captioner:
    def __init__(self, name: str, path: Path, device: str) -> None:
        if name != "florence2":
            raise InputError(f"The caption model {name!r} is not supported. Use --caption_model_name florence2.")
        for file in ("config.json", "model.safetensors", "tokenizer.json"):
            require_file(path / file)
        require_device(device)
        self._torch, self._device = require("torch"), device
        self._model = load_florence(path, device)
        text = self._model.config.text_config
        with reading(path / "tokenizer.json"), self._torch.inference_mode():
            self._tokenizer = require("tokenizers").Tokenizer.from_file(str(path / "tokenizer.json"))
            ids = [text.bos_token_id, *self._tokenizer.encode(PROMPT, add_special_tokens=False).ids, text.eos_token_id]
            self._prompt = self._model.get_input_embeddings()(self._torch.tensor([ids], device=device))
        # OmniParser's generation_config.json has the wrong end token; its code goes by the language model's settings.
        self._model.generation_config = require("transformers").GenerationConfig(
            max_new_tokens=MAX_TOKENS,
            do_sample=False,
            num_beams=1,
            no_repeat_ngram_size=3,
            decoder_start_token_id=text.decoder_start_token_id,
            bos_token_id=text.bos_token_id,
            forced_bos_token_id=text.bos_token_id,
            eos_token_id=text.eos_token_id,
            forced_eos_token_id=text.eos_token_id,
            pad_token_id=text.pad_token_id,
        )

    def caption(self, crops: Sequence[Pixels]) -> list[str]:
        # One at a time: rounding varies with a batch's size, and that can change a close choice of word.
        return [self._caption(crop) if crop.size else "" for crop in crops]

    def _caption(self, crop: Pixels) -> str:
        torch = self._torch
        values = (cv2.resize(crop, (SIDE, SIDE)).astype(np.float32) / 255 - MEAN) / STD
        with torch.inference_mode():
            batch = torch.from_numpy(values).permute(2, 0, 1)[None].to(self._device)
            image = self._model.get_image_features(batch).pooler_output
            # Passing embeddings spares the old vocabulary an <image> token, which it has no row for.
            encoded = self._model.get_encoder()(inputs_embeds=torch.cat([image, self._prompt], dim=1))
            ids = self._model.generate(encoder_outputs=encoded)
        return " ".join(self._tokenizer.decode(ids[0].tolist(), skip_special_tokens=True).split())


def load_florence(folder: Path, device: str) -> Any:
    """The model in the folder, in either layout, as float32."""
    torch, transformers, safetensors = require("torch"), require("transformers"), require("safetensors.torch")
    if not hasattr(transformers, "Florence2Config"):
        raise InputError(f"This transformers has no Florence-2. {how_to_add('omniparser')}")
    with reading(folder / "config.json"):
        config = transformers.Florence2Config(**native_config(json.loads((folder / "config.json").read_bytes())))
        with torch.device("meta"):  # no memory for random weights that would be replaced
            model = transformers.Florence2ForConditionalGeneration(config)
    with reading(folder / "model.safetensors"):
        stored = safetensors.load_file(folder / "model.safetensors")
        weights = {name: tensor.to(device, torch.float32) for name, tensor in stored.items()}
        weights = native_weights(weights, config.tie_word_embeddings)
        wanted = model.state_dict().keys()
        faults = {"missing": wanted - weights.keys(), "left over": weights.keys() - wanted}
        if found := [
            f"tensors {fault}: {len(names)}, such as {min(names)}" for fault, names in faults.items() if names
        ]:
            raise ValueError("; ".join(found))
        model.load_state_dict(weights, assign=True)
    return model.eval()
