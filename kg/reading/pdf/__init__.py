"""Reads a PDF as it is printed."""
