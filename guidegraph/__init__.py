"""Cited answers to medical questions from your own library of guidelines."""
