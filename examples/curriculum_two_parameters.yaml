schedlab: 1
title: Two parameters, one buffer
notes:
  - >-
    The track lengthens on reward while the wind rises on a timetable. A change of either empties the reward
    buffer, so the other counts its episodes again. The learner stalls on a plateau early on; click the chart there
    to ask why the track has not advanced.
schedules:
  learning_rate:
    base: 3.0e-4
    clock: env_steps
    length: 1000000
    behavior: Racer
    stack:
      linear: {start: 1.0, end: 0.0, length: 100%}
run: {episode_length: 250}
curriculum:
  learner: {start: 0, ceiling: 10, half_time: 0.05, drop: 0.25, plateau_at: 0.06, plateau_length: 0.12}
  parameters:
    track_length:
      - {name: Sprint, value: 100, completion_criteria: {behavior: Racer, threshold: 7, min_lesson_length: 150}}
      - {name: Lap, value: 400, completion_criteria: {behavior: Racer, threshold: 8, min_lesson_length: 150}}
      - {name: Mile, value: 1600}
    wind:
      - name: Calm
        value: 0
        completion_criteria: {behavior: Racer, measure: progress, threshold: 0.25}
      - name: Breeze
        value: {sampler_type: gaussian, mean: 3, st_dev: 1}
        completion_criteria: {behavior: Racer, measure: progress, threshold: 0.6}
      - {name: Gale, value: {sampler_type: gaussian, mean: 8, st_dev: 2}}
