"""Goes through a syntax tree over values that may be unknown. Each module is a set of functions of the `Machine`."""
