schedlab: 1
title: Warmup-stable-decay
notes:
  - >-
    A long hold, and a 1−sqrt cool-down at the very end. Drag the boundaries on the plot.
schedules:
  learning_rate:
    base: 1.0e-3
    clock: updates
    length: 50000
    stack:
      sequence:
        stages:
          - linear: {start: 0.0, end: 1.0, length: 5%}
          - constant: {value: 1.0, length: 75%}
          - one_minus_sqrt: {start: 1.0, end: 0.0, length: 20%}
