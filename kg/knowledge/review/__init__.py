"""Gathers, from across the library, every warning that applies to one patient."""
