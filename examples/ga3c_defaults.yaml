schedlab: 1
title: GA3C's defaults
trainer: ga3c
notes:
  - >-
    GA3C anneals by episode. Its start and end values are equal until you change them, so both lines are flat.
schedules:
  learning_rate:
    base: 5.0e-4
    clock: episodes
    length: 400000
    stack:
      linear: {start: 1.0, end: 1.0, length: 100%}
  beta:
    base: 1.0e-3
    clock: episodes
    length: 400000
    stack:
      linear: {start: 1.0, end: 1.0, length: 100%}
