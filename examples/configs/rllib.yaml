# PPO on the new API stack.
run: PPO
stop:
  num_env_steps_sampled_lifetime: 100000
config:
  env: CartPole-v1
  num_env_runners: 0
  train_batch_size_per_learner: 1000
  lr:   # [environment step, value]
    - [0, 3.0e-4]
    - [100000, 1.0e-5]
  entropy_coeff: 0.01
