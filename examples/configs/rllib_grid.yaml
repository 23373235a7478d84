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
