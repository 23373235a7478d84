schedlab: 1
title: ML-Agents' defaults
trainer: mlagents
notes:
  - >-
    What PPO does if you set nothing. The rate falls to 1e-10, beta to 1e-5 and epsilon to 0.1.
schedules:
  learning_rate:
    base: 3.0e-4
    clock: env_steps
    length: 500000
    stack:
      linear: {start: 1.0, end: 3.3333333333333335e-07, length: 100%}
  beta:
    base: 5.0e-3
    clock: env_steps
    length: 500000
    stack:
      linear: {start: 1.0, end: 0.002, length: 100%}
  epsilon:
    base: 0.2
    clock: env_steps
    length: 500000
    stack:
      linear: {start: 1.0, end: 0.5, length: 100%}
