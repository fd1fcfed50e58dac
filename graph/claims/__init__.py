"""Checks a claim against the evidence it cites."""
