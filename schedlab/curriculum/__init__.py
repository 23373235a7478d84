"""Lessons, the rules that advance them, and forecasts of when they do."""
