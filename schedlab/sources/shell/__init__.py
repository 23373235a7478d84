"""Launch scripts: their commands, and the flags of each."""
