schedlab: 1
title: PPO's linear annealing
trainer: sb3
notes:
  - >-
    The rate and the clip range both fall to 0 over the run, as PPO is run on Atari.
schedules:
  learning_rate:
    base: 2.5e-4
    clock: env_steps
    length: 10000000
    stack:
      linear: {start: 1.0, end: 0.0, length: 100%}
  clip_range:
    base: 0.1
    clock: env_steps
    length: 10000000
    stack:
      linear: {start: 1.0, end: 0.0, length: 100%}
