"""Tiny stand-ins for OmniParser's two models. Importing this needs PyTorch and transformers."""

import json
import warnings

import torch
from safetensors.torch import save_file
from tokenizers import Tokenizer, models, pre_tokenizers
from torch.nn import functional
from transformers import Florence2Config, Florence2ForConditionalGeneration

WORDS = ["<s>", "<pad>", "</s>", "<unk>", "What", "does", "the", "image", "describe", "?"]
WORDS += [f"w{number}" for number in range(54)]
STAGES = {
    "depths": [1, 1, 2, 1],
    "num_heads": [1, 2, 2, 4],
    "num_groups": [2, 2, 4, 4],
    "patch_size": [7, 3, 3, 3],
    "patch_stride": [4, 2, 2, 2],
    "patch_padding": [3, 1, 1, 1],
    "patch_prenorm": [False, True, True, True],
    "window_size": 4,
    "projection_dim": 16,
}
WIDTHS = [8, 8, 16, 16]  # the projection is square, so only the numbers show a forgotten transpose
TEXT = {"vocab_size": len(WORDS), "d_model": 16, "max_position_embeddings": 64} | {
    f"{side}_{key}": value
    for side in ("encoder", "decoder")
    for key, value in {"layers": 1, "ffn_dim": 32, "attention_heads": 2}.items()
}


class ColourDetector(torch.nn.Module):
    """The v3 outputs. Cells of stride 8, 16 and 32 fire when full of red, green and blue."""

    def __init__(self, reach=(0.5, 0.5, 0.5, 0.5)):
        super().__init__()
        self.register_buffer("reach", torch.tensor(reach).view(1, 4, 1, 1))

    def forward(self, image):
        maps = []
        for channel, stride in enumerate((8, 16, 32)):
            cells = functional.avg_pool2d(image, stride)
            purity = 2 * cells[:, channel : channel + 1] - cells.sum(1, keepdim=True)
            maps += [(purity - 0.75) * 20, torch.ones_like(purity) * self.reach]
        return tuple(maps)


def save_traced(module, path):
    with warnings.catch_warnings(action="ignore"):
        torch.jit.trace(module, torch.zeros(1, 3, 64, 64)).save(str(path))
    return path


def florence(tied):
    torch.manual_seed(0)
    vision = STAGES | {"embed_dim": WIDTHS, "max_position_embeddings": 6, "max_temporal_embeddings": 7}
    config = Florence2Config(
        text_config=TEXT | {"model_type": "bart"}, vision_config=vision, image_token_id=3, tie_word_embeddings=tied
    )
    model = Florence2ForConditionalGeneration(config).eval()
    with torch.no_grad():  # norms too, or swapping two of them would go unseen
        for name, tensor in model.named_parameters():
            tensor.normal_(float("norm" in name and name.endswith("weight")), 0.1 if name.endswith("bias") else 0.5)
    return model


def save_native(model, folder):
    model.save_pretrained(folder)
    _save_tokenizer(folder)
    return folder


def save_old(model, folder):
    """Write the model as Florence-2's remote code would, with the quirks of OmniParser's JSON files."""
    folder.mkdir()
    vision = STAGES | {
        "model_type": "davit",
        "dim_embed": WIDTHS,
        "image_feature_source": ["spatial_avg_pool", "temporal_avg_pool"],
        "image_pos_embed": {"type": "learned_abs_2d", "max_pos_embeddings": 6},
        "visual_temporal_embedding": {"type": "COSINE", "max_temporal_embeddings": 7},
    }
    text = TEXT | {"model_type": "florence2_language", "tie_word_embeddings": True, "num_beams": 3}
    text |= {"bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2, "decoder_start_token_id": 2}
    wrong_tokens = {"bos_token_id": 2, "eos_token_id": 1, "pad_token_id": 0}
    config = wrong_tokens | {
        "model_type": "florence2",
        "auto_map": {"AutoConfig": "microsoft/Florence-2-base-ft--configuration_florence2.Florence2Config"},
        "text_config": text,
        "vision_config": vision,
    }
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "generation_config.json").write_text(json.dumps(wrong_tokens | {"num_beams": 3}))
    save_file(
        {name: tensor.detach().clone().contiguous() for name, tensor in _old_tensors(model).items()},
        folder / "model.safetensors",
    )
    _save_tokenizer(folder)
    return folder


def _old_tensors(model):
    """Walks the modules and spells out each old name, so that it shares no rule with the converter."""
    tower, projector = model.model.vision_tower, model.model.multi_modal_projector
    modules = {
        "image_proj_norm": projector.image_proj_norm,
        "image_pos_embed.row_embeddings": projector.image_position_embed.row_embeddings,
        "image_pos_embed.column_embeddings": projector.image_position_embed.column_embeddings,
        "language_model.model": model.model.language_model,
        "language_model.lm_head": model.lm_head,
    }
    for stage, blocks in enumerate(tower.blocks):
        modules[f"vision_tower.convs.{stage}.proj"] = tower.convs[stage].conv
        modules[f"vision_tower.convs.{stage}.norm"] = tower.convs[stage].norm
        for index, pair in enumerate(blocks):
            for kind, attention in (("spatial_block", "window_attn"), ("channel_block", "channel_attn")):
                block, old = getattr(pair, kind), f"vision_tower.blocks.{stage}.{index}.{kind}"
                modules |= {
                    f"{old}.conv1.fn.dw": block.conv1,
                    f"{old}.{attention}.norm": block.norm1,
                    f"{old}.{attention}.fn.qkv": getattr(block, attention).qkv,
                    f"{old}.{attention}.fn.proj": getattr(block, attention).proj,
                    f"{old}.conv2.fn.dw": block.conv2,
                    f"{old}.ffn.norm": block.norm2,
                    f"{old}.ffn.fn.net.fc1": block.ffn.fc1,
                    f"{old}.ffn.fn.net.fc2": block.ffn.fc2,
                }
    tensors = {
        f"{old}.{name}": tensor
        for old, module in modules.items()
        for name, tensor in module.state_dict().items()
        if "embed_tokens" not in name
    }
    return tensors | {
        "image_projection": projector.image_projection.weight.T,
        "visual_temporal_embed.pos_idx_to_embed": projector.visual_temporal_embed.pos_idx_to_embed,
        "language_model.final_logits_bias": torch.zeros(1, len(WORDS)),
    }


def _save_tokenizer(folder):
    tokenizer = Tokenizer(models.WordLevel({word: index for index, word in enumerate(WORDS)}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.add_special_tokens(WORDS[:4])
    tokenizer.save(str(folder / "tokenizer.json"))
