"""Finds or downloads a page model's files. It imports no torch, so a failure is quick."""

import hashlib
import json
import logging
from dataclasses import dataclass
from pathlib import Path

from guidegraph.kg.errors import EncoderError, first_line

log = logging.getLogger(__name__)

COLQWEN = "colqwen:"
_LOCAL = "local-dir:"
_SMALL_FILES = ["*.json", "*.txt", "*.model", "*.jinja"]
_CLIP_WEIGHTS = ["open_clip_*.safetensors", "open_clip_*.bin"]
_COLQWEN_WEIGHTS = ["*.safetensors"]
_SAMPLED_BYTES = 1 << 20


@dataclass(frozen=True)
class Weights:
    folder: Path
    base: Path  # where the architecture is described: another model, if this one is an adapter
    cache: Path
    identity: str  # changes with the weights, so that old vectors are never compared with new


def fetch_page_model(name: str, models_dir: Path) -> Weights:
    """`name` is "hf-hub:ORG/MODEL", "local-dir:FOLDER", or "colqwen:" and a hub name or folder."""
    cache = models_dir / "pages"
    patterns = _COLQWEN_WEIGHTS if name.startswith(COLQWEN) else _CLIP_WEIGHTS
    try:
        folder, files = _locate(name.removeprefix(COLQWEN), patterns, cache)
        base = folder
        if (adapter := folder / "adapter_config.json").is_file():
            origin = json.loads(adapter.read_text(encoding="utf-8"))["base_model_name_or_path"]
            base, _ = _locate(origin, patterns, cache)
        return Weights(folder, base, cache, _fingerprint(files))
    except Exception as error:  # the hub's client raises its transport's errors too
        raise EncoderError(
            f"Cannot get the page model {name} ({first_line(error)}). "
            "Check GUIDEGRAPH_PAGE_MODEL and your connection to huggingface.co."
        ) from error


def _locate(source: str, patterns: list[str], cache: Path) -> tuple[Path, list[Path]]:
    """The model's folder, and the files of weights in it."""
    folder = Path(source.removeprefix(_LOCAL)).expanduser()
    is_local = source.startswith(_LOCAL) or folder.is_dir()
    for download in (False, True):
        for pattern in patterns:
            found = folder if is_local else _snapshot(source, pattern, cache, download)
            if found and (files := sorted(found.glob(pattern))):
                return found, files
    raise FileNotFoundError(f"it has no file named {' or '.join(patterns)}")


def _snapshot(source: str, pattern: str, cache: Path, download: bool) -> Path | None:
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import LocalEntryNotFoundError

    if download:
        log.info("Fetching %s (first use only)", source)
    try:
        folder = snapshot_download(
            source.removeprefix("hf-hub:"),
            allow_patterns=[*_SMALL_FILES, pattern],
            cache_dir=cache,
            local_files_only=not download,
        )
    except LocalEntryNotFoundError:
        if download:
            raise
        return None
    return Path(folder)


def _fingerprint(files: list[Path]) -> str:
    digest = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            for start in (0, path.stat().st_size // 2):
                file.seek(start)
                digest.update(file.read(_SAMPLED_BYTES))
    return digest.hexdigest()[:16]
