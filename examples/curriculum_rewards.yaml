schedlab: 1
title: Lessons that end on reward
notes:
  - >-
    The usual ML-Agents curriculum: the goal moves away each time the mean of the last 100 episodes passes a
    threshold. These are the lessons of the run in `examples/reach_run`. Open that folder's event file to forecast
    on real rewards, then raise a threshold and see the later lessons move.
schedules:
  learning_rate:
    base: 3.0e-4
    clock: env_steps
    length: 30000
    behavior: Reach
    stack:
      linear: {start: 1.0, end: 0.0, length: 100%}
curriculum:
  parameters:
    distance:
      - {name: Near, value: 2, completion_criteria: {behavior: Reach, threshold: 0.75, min_lesson_length: 100}}
      - {name: Middle, value: 5, completion_criteria: {behavior: Reach, threshold: 0.8, min_lesson_length: 100}}
      - {name: Far, value: 9, completion_criteria: {behavior: Reach, threshold: 0.82, min_lesson_length: 100}}
      - {name: Farthest, value: 14}
