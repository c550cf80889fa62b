"""From the layout of Florence-2's remote code, which OmniParser's checkpoint has, to that of transformers."""

import re
from typing import Any

_PROJECTOR = "model.multi_modal_projector."
_LANGUAGE = "model.language_model."
_PREFIXES = {
    "vision_tower.": "model.vision_tower.",
    "image_projection": _PROJECTOR + "image_projection.weight",
    "image_proj_norm.": _PROJECTOR + "image_proj_norm.",
    "image_pos_embed.": _PROJECTOR + "image_position_embed.",
    "visual_temporal_embed.": _PROJECTOR + "visual_temporal_embed.",
    "language_model.model.": _LANGUAGE,
    "language_model.lm_head.": "lm_head.",
}
_VISION_PARTS = {
    r"(convs\.\d+)\.proj\.": r"\1.conv.",
    r"\.(window|channel)_attn\.norm\.": ".norm1.",
    r"\.ffn\.norm\.": ".norm2.",
    r"\.fn\.(dw\.|net\.)?": ".",
}
# Only what shapes the network: the old configuration also holds settings that transformers no longer takes.
_VISION_SETTINGS = re.compile(r"depths|patch_\w+|num_heads|num_groups|window_size|projection_dim")
_TEXT_SETTINGS = re.compile(
    r"(en|de)coder_(layers|ffn_dim|attention_heads)|(bos|eos|pad|decoder_start)_token_id"
    r"|d_model|vocab_size|max_position_embeddings|activation_function|scale_embedding"
)


def native_config(config: dict[str, Any]) -> dict[str, Any]:
    vision, text = config["vision_config"], config["text_config"]
    if "dim_embed" not in vision or "embed_dim" in vision:
        return config
    return {
        "tie_word_embeddings": text.get("tie_word_embeddings", True),
        "text_config": {key: text[key] for key in text if _TEXT_SETTINGS.fullmatch(key)} | {"model_type": "bart"},
        "vision_config": {key: vision[key] for key in vision if _VISION_SETTINGS.fullmatch(key)}
        | {
            "embed_dim": vision["dim_embed"],
            "max_position_embeddings": vision["image_pos_embed"]["max_pos_embeddings"],
            "max_temporal_embeddings": vision["visual_temporal_embedding"]["max_temporal_embeddings"],
        },
    }


def native_weights(weights: dict[str, Any], tied: bool) -> dict[str, Any]:
    """Every tensor under its native name. Native and unknown names pass through."""
    native = {}
    for name, tensor in weights.items():
        # The native class has no such bias. One that is not zero stays, to be reported as left over.
        if name != "language_model.final_logits_bias" or tensor.any():
            native[_native_name(name)] = tensor.T.contiguous() if name == "image_projection" else tensor
    # A file holds tied tensors once. An output layer of its own wins, whatever the configuration says.
    if (shared := native.get(_LANGUAGE + "shared.weight")) is not None:
        native.setdefault(_LANGUAGE + "encoder.embed_tokens.weight", shared)
        native.setdefault(_LANGUAGE + "decoder.embed_tokens.weight", shared)
        if tied:
            native.setdefault("lm_head.weight", shared)
    return native


def _native_name(name: str) -> str:
    if name.startswith("vision_tower."):
        for pattern, replacement in _VISION_PARTS.items():
            name = re.sub(pattern, replacement, name)
    for old, new in _PREFIXES.items():
        if name.startswith(old):
            return new + name.removeprefix(old)
    return name
