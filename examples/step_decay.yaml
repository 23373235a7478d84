schedlab: 1
title: Step decay
notes:
  - >-
    The classic ResNet recipe: a tenth of the rate after every 30 epochs.
schedules:
  learning_rate:
    base: 0.1
    clock: epochs
    length: 90
    stack:
      StepLR: {step_size: 30, gamma: 0.1}
