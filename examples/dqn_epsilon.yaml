schedlab: 1
title: DQN's epsilon
trainer: rllib
notes:
  - >-
    Exploration falls quickly at first, then slowly, and holds. Drag the knots on the plot.
schedules:
  epsilon:
    base: 1.0
    clock: env_steps
    length: 1000000
    stack:
      piecewise:
        points: [[0, 1.0], [100000, 0.1], [600000, 0.01]]
