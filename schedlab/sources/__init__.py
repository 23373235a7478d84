"""The text of a user's files, in YAML, shell or Python: settings, edits, and applying edits."""
