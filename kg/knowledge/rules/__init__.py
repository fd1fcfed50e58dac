"""Reads facts from a passage by its cue phrases, headings, lists and table cells."""
