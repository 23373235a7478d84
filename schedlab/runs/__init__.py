"""What a log recorded of a run: its behaviors, its lessons, its config, and what a resume would do."""
