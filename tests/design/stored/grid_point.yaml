schedlab: 1
schedules:
  learning_rate:
    base: 0.001
    clock: env_steps
    length: 50000
    stack:
      piecewise:
        points:
          - [0, 1.0]
          - [50000, 0.0]
        interpolation: linear
run: {steps_per_update: 1000}
origin:
  format: rllib
  name: rllib_grid.yaml
  text: |
    # Two experiments. The first is a grid of two points.
    cartpole-ppo:
      env: CartPole-v1
      run: PPO
      stop:
        training_iteration: 50
      config:
        train_batch_size_per_learner: 1000
        lr:
          grid_search:
            - 3.0e-4
            - [[0, 1.0e-3], [50000, 0.0]]
    cartpole-dqn:
      env: CartPole-v1
      run: DQN
      config:
        epsilon: [[0, 1.0], [20000, 0.02]]
  encoding: utf_8
  variant: '2. cartpole-ppo: lr=[[0, 0.001], [50000, 0.0]]'
  anchors:
    - {schedule: learning_rate, file: rllib_grid.yaml, line: 12}
