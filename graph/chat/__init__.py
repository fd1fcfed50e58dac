"""The one way to talk to a chat model."""

from guidegraph.graph.chat.client import Chat, Reply, load_chat

__all__ = ["Chat", "Reply", "load_chat"]
