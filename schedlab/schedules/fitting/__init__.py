"""A schedule approximated by straight pieces, with a true bound on the error."""
