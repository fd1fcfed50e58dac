"""A LoRA adapter, merged into a converted model. This needs neither torch nor the network."""

import hashlib
import os
import shutil
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from guidegraph.kg.errors import EncoderError, first_line
from guidegraph.kg.settings import LibrarySettings

_LARGEST_WEIGHT = (
    64  # as the converter quantises: one bit short of int8, or some processors overflow
)


def adapter_path(folder: Path, model: str) -> Path:
    return folder / f"{model.replace('/', '--')}.npz"


def adapter_for(settings: LibrarySettings, model: str) -> Path | None:
    """An adapter serves only the model that it was trained on, and is named after it."""
    path = adapter_path(settings.fitted, model)
    return path if os.path.isfile(path) else None  # noqa: PTH113  (a long folder name must not raise)


def adapted(model: Path, adapter: Path) -> Path:
    """The folder of the merged model, beside the model's own if that can be written to."""
    name = f"{model.name}.{_digest(adapter, adapter.stat().st_mtime_ns)}"
    if (model.parent / name).is_dir():
        return model.parent / name
    folder = (model.parent if os.access(model.parent, os.W_OK) else _scratch()) / name
    try:
        if not folder.is_dir():
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                _merge(model, adapter, Path(scratch) / name)
                (Path(scratch) / name).rename(folder)
    except Exception as error:  # damaged files can fail in any way
        if not folder.is_dir():  # or another process got there first
            raise EncoderError(
                f"Cannot add {adapter} to the model in {model} ({first_line(error)}). Check the "
                "free space, or delete that folder and it will be fetched again."
            ) from error
    return folder


@cache
def _digest(adapter: Path, modified: int) -> str:
    return hashlib.sha256(adapter.read_bytes()).hexdigest()[:12]


@cache
def _scratch() -> Path:
    import atexit

    folder = Path(tempfile.mkdtemp(prefix="guidegraph-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def _merge(model: Path, adapter: Path, folder: Path) -> None:
    """The adapter holds NAME.down and NAME.up for each linear layer that it changes."""
    import onnx
    from onnx.numpy_helper import from_array, to_array

    shutil.copytree(model, folder, ignore=shutil.ignore_patterns("model.onnx*"))
    graph = onnx.load(model / "model.onnx")
    tensors = {tensor.name: tensor for tensor in graph.graph.initializer}
    layers = {
        node.name.rpartition("/")[0].replace("/", ".").removeprefix(".model."): node.input[1]
        for node in graph.graph.node
        if node.op_type == "MatMulInteger"
    }
    with np.load(adapter) as parts:
        for layer in {name.rpartition(".")[0] for name in parts}:
            stem = layers[layer].removesuffix("_quantized")
            quantized, scale = tensors[f"{stem}_quantized"], tensors[f"{stem}_scale"]
            change = parts[f"{layer}.up"].astype(np.float32) @ parts[f"{layer}.down"]
            weights = to_array(quantized) * to_array(scale) + change.T
            steps = np.abs(weights).max(axis=0).clip(1e-12) / _LARGEST_WEIGHT
            quantized.CopyFrom(from_array(np.rint(weights / steps).astype(np.int8), quantized.name))
            scale.CopyFrom(from_array(steps.astype(np.float32), scale.name))
    onnx.save(graph, folder / "model.onnx", save_as_external_data=True, location="model.onnx.data")
    shutil.copymode(folder / "model.onnx", folder / "model.onnx.data")  # ONNX makes it private
