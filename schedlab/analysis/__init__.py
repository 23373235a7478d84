"""Explanations, checks and comparisons of designs."""
