"""The one way to talk to a chat model."""

from guidegraph.graph.chat.client import Chat, Reply, load_chat
from guidegraph.graph.chat.messages import as_json, estimate_tokens, prompted

__all__ = ["Chat", "Reply", "as_json", "estimate_tokens", "load_chat", "prompted"]
