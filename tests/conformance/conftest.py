# These run under the Python of ML-Agents, so they cannot be imported for doctests.
collect_ignore_glob = ["mlagents_*.py"]
