schedlab: 1
title: Inverse square root
notes:
  - >-
    The original Transformer's schedule. It needs no planned end, so the run can be made longer.
schedules:
  learning_rate:
    base: 7.0e-4
    clock: updates
    length: 100000
    stack:
      sequence:
        stages:
          - linear: {start: 0.0, end: 1.0, length: 4000}
          - inverse_sqrt: {start: 1.0, length: 4000}
