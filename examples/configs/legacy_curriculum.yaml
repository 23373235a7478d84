RunnerBrain:
  measure: reward
  thresholds: [0.7, 0.75]
  min_lesson_length: 100
  signal_smoothing: true
  parameters:
    distance: [2.0, 5.0, 9.0]
    noise: [0.0, 0.1, 0.2]
