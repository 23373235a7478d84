schedlab: 1
title: Two torch schedulers on one rate
notes:
  - >-
    When ConstantLR ends at step 10, does the rate come back to 0.03? Click the curve there to see why not,
    then switch to **One after another**.
schedules:
  learning_rate:
    base: 0.03
    clock: updates
    length: 20
    stack:
      ChainedScheduler:
        schedulers:
          - ConstantLR: {factor: 0.1, total_iters: 10}
          - ExponentialLR: {gamma: 0.3}
