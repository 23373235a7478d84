"""The one way by which a design goes back into a user's files."""
