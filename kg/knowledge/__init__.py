"""Entities and facts, each tied to the span that states it."""
