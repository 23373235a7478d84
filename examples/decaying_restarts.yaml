schedlab: 1
title: Restarts that decay
notes:
  - >-
    Cosine cycles, each lower and longer than the last. torch has no class for this, so it exports as a function.
schedules:
  learning_rate:
    base: 0.05
    clock: updates
    length: 14500
    stack:
      repeat:
        stage:
          cosine: {start: 1.0, end: 0.02, length: 1000}
        decay: 0.7
        stretch: 2.0
