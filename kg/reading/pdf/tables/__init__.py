"""Finds tables, and turns them into rows that read on their own."""
