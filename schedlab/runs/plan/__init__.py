"""A run against its plan: whether the logged learning rate is the planned one, and if not, why."""
