schedlab: 1
title: One-cycle
notes:
  - >-
    One rise and one long fall, while the momentum goes the other way.
schedules:
  learning_rate:
    base: 0.1
    clock: updates
    length: 5000
    stack:
      OneCycleLR: {max_lr: 0.1, total_steps: 5000, pct_start: 0.3}
