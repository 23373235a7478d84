schedlab: 1
title: RLlib's polynomial
trainer: rllib
notes:
  - >-
    PolynomialSchedule with its default power of 2. It falls early and flattens out.
schedules:
  learning_rate:
    base: 5.0e-4
    clock: env_steps
    length: 2000000
    stack:
      polynomial: {start: 1.0, end: 0.02, length: 100%, power: 2.0}
