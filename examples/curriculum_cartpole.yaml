schedlab: 1
title: CartPole on a shrinking track
notes:
  - text: >-
      A curriculum for Gymnasium. The track gets shorter each time that the pole stays up for long enough.
      `x_threshold` is an attribute of CartPole, which the exported wrapper sets before each reset.
schedules:
  learning_rate: {base: 0.001, clock: env_steps, length: 40960, stack: {linear: {end: 0.1}}}
curriculum:
  rules: gymnasium
  parameters:
    x_threshold:
      - {name: Long track, value: 4.8, completion_criteria: {threshold: 50, min_lesson_length: 20}}
      - {name: Usual track, value: 2.4, completion_criteria: {threshold: 120, min_lesson_length: 20}}
      - {name: Short track, value: 1.2}
run: {episode_length: 80}
