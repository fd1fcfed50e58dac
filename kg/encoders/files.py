"""The folder of converted models."""

import logging
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from guidegraph.kg.errors import EncoderError, first_line

log = logging.getLogger(__name__)

DOWNLOAD_FAILED = 3  # the converter's exit status

# The adapters and weights were fitted on these. Any other model can be given as NAME@REVISION.
_REVISIONS = {
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "deepset/tinyroberta-squad2": "12b287c9df677e28b07f0a023850dba68c997dbf",
    "cross-encoder/nli-deberta-v3-xsmall": "a150876415327c80daeff35ca6f68f5ed8cf5c24",
}


def download(name: str) -> Path:
    """The published files of a model; or the folder that the name is."""
    from huggingface_hub import snapshot_download

    if Path(name).is_dir():
        return Path(name)
    repository, _, revision = name.partition("@")
    wanted = ["*.json", "*.txt", "*.model", "model.safetensors"]
    revision = revision or _REVISIONS.get(name, "main")
    return Path(snapshot_download(repository, revision=revision, allow_patterns=wanted))


def model_folder(name: str, task: str, models_dir: Path) -> Path:
    return models_dir / f"{re.sub(r'[^A-Za-z0-9_.-]+', '--', name).strip('-.')}.{task}"


def fetch(name: str, task: str, models_dir: Path) -> Path:
    """The model's folder, downloaded and converted if this is its first use."""
    folder = model_folder(name, task, models_dir)
    if folder.is_dir():
        return folder
    from filelock import FileLock

    try:
        models_dir.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.is_dir():
                _convert(name, task, folder)
    except OSError as error:
        raise EncoderError(
            f"Cannot write to {models_dir} ({first_line(error)}). "
            "Set GUIDEGRAPH_MODELS_DIR to a folder with free space."
        ) from error
    return folder


def _convert(name: str, task: str, folder: Path) -> None:
    log.info("Fetching and converting %s (first use only)", name)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch) / "model"
        draft.mkdir()
        command = [sys.executable, "-P", "-m", "guidegraph.kg.encoders.export", name, task]
        result = subprocess.run([*command, str(draft)], capture_output=True, text=True)
        if result.returncode:
            cause = (result.stderr.strip().splitlines() or ["the converter was stopped"])[-1]
            if result.returncode != DOWNLOAD_FAILED:
                raise EncoderError(
                    f"Cannot convert the model {name} ({cause}). Check the free memory and disk "
                    "space, and that it is a Transformers encoder with a model.safetensors."
                )
            raise EncoderError(
                f"Cannot download the model {name} ({cause}). Check its name and your connection "
                "to huggingface.co, or set GUIDEGRAPH_MODELS_DIR to a folder made by "
                "`guidegraph doctor --fetch-models`."
            )
        draft.rename(folder)
