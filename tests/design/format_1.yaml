# A design as format 1 stored it, with every part in use. It must open, unchanged, in every later release.
schedlab: 1
title: Everything
notes:
  - {text: At the top}
  - {text: After the rate, after: learning_rate}
  - {text: At the end, at_end: true}
schedules:
  learning_rate:
    base: 0.03
    clock: updates
    length: 20
    groups: [0.3]
    stepped_on: batches
    resume: {at: 5, restores: optimizer, built_last: true, length: 40}
    stack:
      ChainedScheduler:
        schedulers:
          - ConstantLR: {factor: 0.1, total_iters: 10}
          - ExponentialLR: {gamma: 0.3}
          - LambdaLR: {muted: true, lr_lambda: 0.5 ** step}
  entropy:
    base: 0.01
    clock: env_steps
    length: 1000000
    behavior: Walker
    stack:
      multiply:
        stages:
          - linear: {start: 0.0, end: 1.0, length: 5%}
          - polynomial: {start: 1.0, end: 0.1, length: 100%, power: 2}
curriculum:
  rules: mlagents
  max_steps: 1000000
  parameters:
    height:
      - name: Low
        value: 1.0
        completion_criteria: {behavior: Walker, measure: reward, threshold: 0.8, min_lesson_length: 100}
      - name: High
        value: {sampler_type: uniform, min_value: 2.0, max_value: 3.0}
run: {batch_size: 64, steps_per_update: 2048, epochs_per_update: 3, episode_length: 100.0}
pinned:
  flat: {base: 0.001, clock: updates, length: 20, stack: {constant: {value: 1.0}}}
origin: {format: torch, name: train.py, text: "lr = 0.03\r\n", encoding: utf_8}
