"""Edits of a Python config."""
