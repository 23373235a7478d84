"""The rules of RLlib: the keys and the values that it rejects, ignores or fails on."""
