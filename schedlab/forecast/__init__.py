"""What a run will do: when its lessons change, and where its loss ends."""
