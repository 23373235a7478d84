"""When lessons change: learners, draws of a run, and tuning."""
