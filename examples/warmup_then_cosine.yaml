schedlab: 1
title: Warm-up, then cosine
schedules:
  learning_rate:
    base: 3.0e-4
    clock: updates
    length: 100000
    stack:
      sequence:
        stages:
          - linear: {start: 0.01, end: 1.0, length: 5%}
          - cosine: {start: 1.0, end: 0.01, length: rest}
