"""The curve of a function or a scheduler's class that the user points at."""
