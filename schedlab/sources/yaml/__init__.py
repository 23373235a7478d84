"""YAML and JSON with the position of every value, and edits that keep the user's bytes."""
