"""The library's settings. Each can be set as GUIDEGRAPH_<NAME> in the environment."""

from pathlib import Path

from platformdirs import user_cache_path, user_data_path
from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


class LibrarySettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="GUIDEGRAPH_", env_ignore_empty=True, extra="forbid", frozen=True
    )

    library: str = Field(default_factory=lambda: str(user_data_path("guidegraph") / "library"))
    models_dir: Path = Field(default_factory=lambda: user_cache_path("guidegraph") / "models")

    # Each model is a Hugging Face name or a local folder.
    embedder: str = "sentence-transformers/all-MiniLM-L6-v2"
    reranker: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    reader: str = "deepset/tinyroberta-squad2"
    entailment: str = "cross-encoder/nli-deberta-v3-xsmall"
    page_model: str = "hf-hub:laion/CLIP-ViT-B-32-laion2B-s34B-b79K"

    fitted: Path = Path(__file__).parent / "data" / "fitted"  # as `guidegraph eval fit` writes it
    ontology: Path | None = None
    qdrant: str | None = None
    qdrant_api_key: SecretStr | None = None

    extract_concurrency: int = Field(default=4, ge=1, le=64, description="Model calls at once")
    extract_calls_per_minute: float = Field(default=120, gt=0)
    extract_max_tokens: int | None = Field(default=None, ge=100, description="Of one reply")

    read_timeout: float = Field(default=300, gt=0, description="Seconds without progress")
    read_memory: int = Field(default=2000, ge=100, description="Megabytes for reading one file")
