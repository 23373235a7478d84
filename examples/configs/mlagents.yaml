# Two behaviors that share their defaults, and a curriculum on the distance to the goal.
default_settings:
  trainer_type: ppo
  hyperparameters:
    batch_size: 64
    buffer_size: 512
    learning_rate: 3.0e-4   # falls in a line to max_steps
    beta: 5.0e-3
  network_settings: &small
    hidden_units: 32
    num_layers: 1
  max_steps: 30000
  summary_freq: 1000

behaviors:
  Runner:
    hyperparameters:
      epsilon: 0.25
  Chaser:
    hyperparameters:
      learning_rate: 1.0e-3
      learning_rate_schedule: constant
    network_settings: *small

environment_parameters:
  noise:
    sampler_type: uniform
    sampler_parameters: {min_value: 0.0, max_value: 0.2}
  distance:
    curriculum:
      - name: Near
        completion_criteria:
          behavior: Runner
          measure: reward
          min_lesson_length: 100   # episodes
          threshold: 0.7
        value: 2.0
      - name: Middle
        completion_criteria:
          behavior: Runner
          measure: reward
          min_lesson_length: 100
          threshold: 0.75
        value: 5.0
      - name: Far
        value: 9.0
