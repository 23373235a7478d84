schedlab: 1
schedules:
  learning_rate:
    base: 0.0003
    clock: env_steps
    length: 1000
    behavior: A
    stack:
      linear: {start: 1.0, end: 3.3333333333333335e-07, length: 100%}
  beta:
    base: 0.005
    clock: env_steps
    length: 1000
    behavior: A
    stack:
      linear: {start: 1.0, end: 0.002, length: 100%}
  epsilon:
    base: 0.2
    clock: env_steps
    length: 1000
    behavior: A
    stack:
      linear: {start: 1.0, end: 0.5, length: 100%}
run: {batch_size: 1024, steps_per_update: 10240, epochs_per_update: 3}
origin:
  format: mlagents
  name: misspelt.yaml
  text: |
    behaviors:
      A: {trainer_type: ppo, max_steps: 1000}
  encoding: utf_8
  anchors:
    - {schedule: learning_rate, file: misspelt.yaml, line: 2}
    - {schedule: beta, file: misspelt.yaml, line: 2}
    - {schedule: epsilon, file: misspelt.yaml, line: 2}
  opened:
    - name: ''
      text: |
        behaviors:
          A: {trainer_type: ppo, max_step: 1000}
      encoding: utf_8
