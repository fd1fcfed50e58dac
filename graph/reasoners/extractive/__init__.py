"""Judgement by small local encoders. Its answers are the guidelines' own words."""
