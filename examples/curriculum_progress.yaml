schedlab: 1
title: Lessons on a timetable
notes:
  - >-
    With `measure: progress` the wall rises at fixed shares of the run, whatever the agent has learned. The later
    lessons draw its height from a range. Move the last threshold to 0.9, and see what is left of the learning rate.
schedules:
  learning_rate:
    base: 3.0e-4
    clock: env_steps
    length: 2000000
    behavior: Jumper
    stack:
      linear: {start: 1.0, end: 0.0, length: 100%}
run: {episode_length: 200}
curriculum:
  parameters:
    wall_height:
      - name: Flat
        value: 0
        completion_criteria: {behavior: Jumper, measure: progress, threshold: 0.1, min_lesson_length: 100}
      - name: Low
        value: {sampler_type: uniform, min_value: 1, max_value: 4}
        completion_criteria: {behavior: Jumper, measure: progress, threshold: 0.3, min_lesson_length: 100}
      - name: High
        value: {sampler_type: uniform, min_value: 4, max_value: 7}
        completion_criteria: {behavior: Jumper, measure: progress, threshold: 0.5, min_lesson_length: 100}
      - {name: Highest, value: 8}
