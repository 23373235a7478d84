"""The UI: pages that give typed controls for a workspace, and the hosts that they run in."""
