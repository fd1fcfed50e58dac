"""Converts a Hugging Face model to int8 ONNX. Runs as its own process, so torch is let go."""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

import torch
import transformers
from onnxruntime.quantization import QuantType, quantize_dynamic

from guidegraph.kg.encoders.files import DOWNLOAD_FAILED, download
from guidegraph.kg.errors import first_line

_LOADERS = {
    "embed": "AutoModel",
    "classify": "AutoModelForSequenceClassification",
    "read": "AutoModelForQuestionAnswering",
}


class _OneSequence(torch.nn.Module):  # type: ignore[misc]
    """Takes one unpadded sequence, so needs no attention mask."""

    def __init__(self, model: Any, task: str) -> None:
        super().__init__()
        self.model, self.task = model, task

    def forward(self, ids: torch.Tensor, types: torch.Tensor) -> Any:
        typed = getattr(self.model.config, "type_vocab_size", 0) > 1
        output = self.model(input_ids=ids, **({"token_type_ids": types} if typed else {}))
        return torch.stack(output[:2], dim=-1) if self.task == "read" else output[0]


def _pools_first_token(source: Path) -> bool:
    """sentence-transformers names the mode since version 6; before, it had a flag for each."""
    file = source / "1_Pooling" / "config.json"
    config = json.loads(file.read_text()) if file.exists() else {}
    named = config.get("pooling_mode") or [
        key.removeprefix("pooling_mode_")
        for key, is_on in config.items()
        if key.startswith("pooling_mode_") and is_on
    ]
    mode = (named if isinstance(named, str) else " and ".join(named)) or "mean"
    if mode not in ("cls", "cls_token", "mean", "mean_tokens"):
        raise ValueError(f"it pools by {mode}, and only the mean or the first token can be used")
    return mode.startswith("cls")


def export(source: Path, task: str, folder: Path) -> None:
    first_token = task == "embed" and _pools_first_token(source)
    tokenizer = transformers.AutoTokenizer.from_pretrained(source)
    loader = getattr(transformers, _LOADERS[task])
    model = loader.from_pretrained(source, attn_implementation="eager", dtype=torch.float32)

    full = folder / "float.onnx"
    ids = tokenizer("an example", "of two texts", return_tensors="pt")["input_ids"]
    torch.onnx.export(
        _OneSequence(model, task).eval(),
        (ids, torch.zeros_like(ids)),
        str(full),
        input_names=["ids", "types"],
        dynamic_axes={"ids": {1: "length"}, "types": {1: "length"}},
        opset_version=17,
        dynamo=False,
    )
    quantize_dynamic(
        full,
        folder / "model.onnx",
        weight_type=QuantType.QInt8,
        per_channel=True,
        reduce_range=True,  # full-range weights overflow on processors without VNNI
        op_types_to_quantize=["MatMul"],
        use_external_data_format=True,  # weights in a file of their own are mapped, not parsed
    )
    full.unlink()
    # ONNX makes it private, but one user may fetch the models for another.
    shutil.copymode(folder / "model.onnx", folder / "model.onnx.data")

    tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))
    about = {
        "labels": [label.lower() for _, label in sorted(model.config.id2label.items())],
        "first_token": first_token,
    }
    (folder / "about.json").write_text(json.dumps(about))


if __name__ == "__main__":
    try:
        published = download(sys.argv[1])
    except Exception as error:
        print(first_line(error), file=sys.stderr)
        sys.exit(DOWNLOAD_FAILED)
    try:
        export(published, sys.argv[2], Path(sys.argv[3]))
    except Exception as error:
        sys.exit(first_line(error))
