"""The folder of converted models."""

import logging
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from guidegraph.kg.errors import EncoderError, first_line

log = logging.getLogger(__name__)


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
            raise EncoderError(
                f"Cannot download the model {name} ({cause}). Check its name and your connection "
                "to huggingface.co, or set GUIDEGRAPH_MODELS_DIR to a folder made by "
                "`guidegraph doctor --fetch-models`."
            )
        draft.rename(folder)
