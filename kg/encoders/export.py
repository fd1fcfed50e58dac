"""Converts a Hugging Face model to int8 ONNX. Runs as its own process, so torch is let go."""

import json
import sys
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import snapshot_download
from onnxruntime.quantization import QuantType, quantize_dynamic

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


def export(name: str, task: str, folder: Path) -> None:
    source = Path(name)
    if not source.is_dir():
        wanted = ["*.json", "*.txt", "*.model", "model.safetensors"]
        source = Path(snapshot_download(name, allow_patterns=wanted))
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

    tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))
    pooling = source / "1_Pooling" / "config.json"
    about = {
        "labels": [label.lower() for _, label in sorted(model.config.id2label.items())],
        "first_token": pooling.exists()
        and bool(json.loads(pooling.read_text()).get("pooling_mode_cls_token")),
    }
    (folder / "about.json").write_text(json.dumps(about))


if __name__ == "__main__":
    try:
        export(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
    except Exception as error:
        sys.exit(first_line(error))
