schedlab: 1
title: A lucky streak ends a lesson
notes:
  - >-
    Each episode is won or lost, and a lesson ends on the mean of only 20. The learner's true win rate is well
    under 0.8 when a streak carries it over. Set `min_lesson_length` to 200 in both lessons: they end later,
    and on merit.
schedules:
  learning_rate:
    base: 3.0e-4
    clock: env_steps
    length: 500000
    behavior: Striker
    stack:
      linear: {start: 1.0, end: 0.0, length: 100%}
run: {episode_length: 100}
curriculum:
  rolling_window: 300
  learner: {half_time: 0.1, drop: 0.4, noise_type: win_lose}
  parameters:
    defenders:
      - {name: Open goal, value: 0, completion_criteria: {behavior: Striker, threshold: 0.8, min_lesson_length: 20}}
      - {name: Keeper, value: 1, completion_criteria: {behavior: Striker, threshold: 0.8, min_lesson_length: 20}}
      - {name: Full side, value: 4}
