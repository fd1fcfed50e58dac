"""Judgement by a chat model."""
