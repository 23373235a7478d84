"""The design: its model, its file and its share link."""
