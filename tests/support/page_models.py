"""Tiny page models, made on the spot in the layout of the real ones."""

import json
from pathlib import Path

from PIL import Image, ImageDraw

COLOURS = ("red", "green", "blue")


def coloured_page(colour: str, top: int = 120) -> Image.Image:
    page = Image.new("RGB", (300, 420), "white")
    ImageDraw.Draw(page).ellipse((60, top, 240, top + 180), colour)
    return page


def train_colour_clip(folder: Path, seed: int = 0) -> str:
    """Saves an open_clip model that knows "a red disc" when it sees one; returns its name."""
    import open_clip
    import torch
    from safetensors.torch import save_file

    torch.manual_seed(seed)
    torch.set_num_threads(1)
    config = {
        "embed_dim": 16,
        "vision_cfg": {
            "image_size": 32,
            "patch_size": 8,
            "layers": 1,
            "width": 32,
            "head_width": 16,
        },
        "text_cfg": {
            "context_length": 12,
            "vocab_size": 49408,
            "layers": 1,
            "width": 16,
            "heads": 2,
        },
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": config}))
    name = f"local-dir:{folder}"
    model, _, prepare = open_clip.create_model_and_transforms(name)
    pages = [coloured_page(colour, top) for top in (20, 120, 220) for colour in COLOURS]
    pages.append(Image.new("RGB", (300, 420), "white"))
    images = torch.stack([prepare(page) for page in pages])
    texts = open_clip.get_tokenizer(name)([*(f"a {colour} disc" for colour in COLOURS), "print"])
    targets = torch.nn.functional.one_hot(torch.tensor([0, 1, 2] * 3 + [3])).float()
    optimiser = torch.optim.Adam(model.parameters(), lr=3e-3)
    for _ in range(80):
        seen = model.encode_image(images, normalize=True)
        loss = ((seen @ model.encode_text(texts, normalize=True).T - targets) ** 2).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    save_file(model.state_dict(), folder / "open_clip_model.safetensors")
    return name


def random_colqwen(folder: Path) -> str:
    """Saves an untrained ColQwen2 with its processor; returns its name."""
    import torch
    from colpali_engine.models import ColQwen2, ColQwen2Processor
    from transformers import (
        Qwen2Tokenizer,
        Qwen2VLConfig,
        Qwen2VLImageProcessor,
        Qwen2VLVideoProcessor,
    )

    torch.manual_seed(0)
    marks = ["im_start", "im_end", "vision_start", "vision_end", "image_pad", "video_pad"]
    special = [f"<|{mark}|>" for mark in marks]
    symbols = ["<|endoftext|>", *special, "Ġ", "Ċ", *map(chr, range(33, 127))]
    ids = {symbol: index for index, symbol in enumerate(symbols)}
    tokenizer = Qwen2Tokenizer(vocab=ids, merges=[], extra_special_tokens=special)
    config = Qwen2VLConfig(
        text_config={
            "vocab_size": len(ids),
            "hidden_size": 32,
            "intermediate_size": 32,
            "num_hidden_layers": 1,
            "num_attention_heads": 2,
            "num_key_value_heads": 2,
            "rope_parameters": {"rope_type": "default", "mrope_section": [2, 3, 3]},
        },
        vision_config={"depth": 1, "embed_dim": 32, "hidden_size": 32, "num_heads": 2},
        image_token_id=ids["<|image_pad|>"],
        video_token_id=ids["<|video_pad|>"],
        vision_start_token_id=ids["<|vision_start|>"],
        vision_end_token_id=ids["<|vision_end|>"],
    )
    ColQwen2(config).save_pretrained(folder)
    processor = ColQwen2Processor(Qwen2VLImageProcessor(), tokenizer, Qwen2VLVideoProcessor())
    processor.save_pretrained(folder)
    return f"colqwen:{folder}"
