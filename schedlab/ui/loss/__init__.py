"""The loss forecast in the app: the runs that it rests on, and what the editor and Compare show of it."""
