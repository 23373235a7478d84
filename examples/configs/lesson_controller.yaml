measure: progress
thresholds: [0.2, 0.5]
min_lesson_length: 50
signal_smoothing: false
