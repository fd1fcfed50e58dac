"""Builds a chat model from its name. LangChain's defaults stand, apart from those set here."""

import os
from typing import Any
from urllib.parse import urlsplit

from langchain_core.language_models import BaseChatModel

from guidegraph.graph.context import AgentSettings
from guidegraph.graph.errors import ModelError
from guidegraph.kg.errors import first_line

_CONNECT_SECONDS = 10.0
_GEMINI_SHORTEST_TIMEOUT = 10.0  # the service rejects a shorter deadline; ours holds regardless
_OLLAMA_CONTEXT = 16_384  # its own default of 4,096 cuts a prompt short without a word

# The variables of each provider's key and address.
VARIABLES = {
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"),
    "azure_openai": ("AZURE_OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT"),
    "google_genai": ("GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL"),
    "ollama": ("OLLAMA_API_KEY", "OLLAMA_HOST"),
    "openai": ("OPENAI_API_KEY", "OPENAI_BASE_URL"),
}


def split_name(name: object) -> tuple[str, str]:
    """The provider, by LangChain's name for it, and the model."""
    provider, _, model = name.partition(":") if isinstance(name, str) else ("", "", "")
    provider = provider.strip().lower().replace("-", "_")
    if not (provider.isidentifier() and model.strip()):
        # The value is not repeated: it may be a key that was pasted into the wrong setting.
        raise ModelError(
            "The model must be given as PROVIDER:NAME, such as openai:NAME, or as a BaseChatModel."
        )
    return "google_genai" if provider == "google" else provider, model.strip()


def open_model(provider: str, name: str, settings: AgentSettings) -> BaseChatModel:
    from langchain.chat_models import init_chat_model

    options = _options(provider, settings)
    if settings.reasoning_effort:
        effort = "reasoning" if provider == "ollama" else "reasoning_effort"
        options[effort] = settings.reasoning_effort
    try:
        model: BaseChatModel = init_chat_model(
            name, model_provider=provider, disable_streaming=True, **options
        )
    except ImportError as error:
        raise ModelError(f"{error}.") from None
    except Exception as error:  # each client has errors of its own
        if "Unsupported provider" in str(error):
            raise ModelError(
                f"LangChain has no provider named {provider[:30]}. Give openai:NAME, or one of "
                f"{', '.join(VARIABLES)} and the others of its init_chat_model."
            ) from None
        causes = [each["msg"] for each in error.errors()] if hasattr(error, "errors") else []
        cause = " ".join(causes[0].split()) if causes else first_line(error)
        raise ModelError(f"The {provider} client cannot be set up: {cause}") from None
    return model


def is_openai(model: BaseChatModel) -> bool:
    """Whether it speaks OpenAI's API. This avoids an import that takes seconds."""
    return any(kind.__name__ == "BaseChatOpenAI" for kind in type(model).__mro__)


def hides_schema(model: Any) -> bool:
    """Local servers enforce a reply's schema, at best, without showing it to the model."""
    if is_openai(model):
        return model.use_responses_api is False and not _is_hosted(model.openai_api_base)
    return type(model).__name__ == "ChatOllama"


def without_storage(model: Any) -> BaseChatModel:
    """Unless told not to, OpenAI's Responses API keeps a request for 30 days."""
    if is_openai(model) and model.store is None and not model.use_previous_response_id:
        may_use_responses = model._use_responses_api({"tools": [{"type": "function"}]})
        if may_use_responses or _is_hosted(str(model.root_client.base_url)):
            model = model.model_copy(update={"store": False})
    assert isinstance(model, BaseChatModel)
    return model


def _options(provider: str, settings: AgentSettings) -> dict[str, Any]:
    """Clients do not retry by themselves, since they would retry an exhausted quota too."""
    timeout = settings.model_timeout
    match provider:
        case "openai":
            return _openai_options(timeout)
        case "google_genai":
            key = _key("GOOGLE_API_KEY") or _key("GEMINI_API_KEY")
            if not key:
                raise ModelError("No Gemini key is set. Set GOOGLE_API_KEY.")
            return {
                "api_key": key,
                "base_url": _base_url("GOOGLE_GEMINI_BASE_URL"),
                "timeout": max(timeout, _GEMINI_SHORTEST_TIMEOUT),
                "max_retries": 1,  # counts attempts
                "temperature": None,
            }
        case "ollama":
            context = settings.model_context or _OLLAMA_CONTEXT
            return {"num_ctx": context, "client_kwargs": {"timeout": timeout}}
        case "anthropic" if not (_key("ANTHROPIC_API_KEY") or _key("ANTHROPIC_AUTH_TOKEN")):
            raise ModelError("No Anthropic key is set. Set ANTHROPIC_API_KEY.")
        case "anthropic" | "azure_openai":
            return {"timeout": timeout, "max_retries": 0}
    return {}


def _openai_options(timeout: float) -> dict[str, Any]:
    base_url, key = _base_url("OPENAI_BASE_URL"), _key("OPENAI_API_KEY")
    if not key and _is_hosted(base_url):
        raise ModelError(
            "No OpenAI key is set. Set OPENAI_API_KEY, or OPENAI_BASE_URL for a local server."
        )
    import openai

    options: dict[str, Any] = {
        "api_key": key or "none",
        "timeout": openai.Timeout(timeout, connect=min(_CONNECT_SECONDS, timeout / 2)),
        "max_retries": 0,
    }
    if not _is_hosted(base_url):
        options |= {"base_url": base_url, "use_responses_api": False}
    return options


def _is_hosted(base_url: str | None) -> bool:
    return not base_url or f".{urlsplit(base_url).hostname}".endswith(".api.openai.com")


def _key(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise ModelError(f"{variable} holds characters that no key has. Copy the key again.")
    return key


def _base_url(variable: str) -> str | None:
    url = os.environ.get(variable, "").strip()
    if url and not (url.lower().startswith(("http://", "https://")) and urlsplit(url).hostname):
        raise ModelError(f"{variable} is not a URL. Give it as http://HOST:PORT/PATH.")
    return url or None
