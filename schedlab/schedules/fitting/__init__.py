"""From values to a schedule, and from a schedule to what a trainer can follow.

`shapes.py` has the table of shapes, `recognition.py` finds them in values, and `measure.py` bounds every error.
"""
