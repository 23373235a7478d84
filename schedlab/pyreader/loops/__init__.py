"""From a trace to numbers: the values that some events have, one for each time that they are reached."""
