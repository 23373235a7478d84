schedlab: 1
title: Warm-up with cosine
notes:
  - "The usual recipe for transformers: a short linear warm-up, then half a cosine down to a floor."
schedules:
  learning_rate:
    base: 3.0e-4
    clock: updates
    length: 10000
    stack:
      SequentialLR:
        schedulers:
          - LinearLR: {start_factor: 0.01, end_factor: 1.0, total_iters: 500}
          - CosineAnnealingLR: {T_max: 9500, eta_min: 3.0e-6}
        milestones: [500]
