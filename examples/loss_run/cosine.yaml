schedlab: 1
title: The logged cosine
schedules:
  learning_rate:
    base: 3.0e-4
    clock: updates
    length: 24000
    stack:
      sequence:
        stages:
          - linear: {start: 0.0, end: 1.0, length: 2160}
          - cosine: {start: 1.0, end: 0.1, length: 21840}
