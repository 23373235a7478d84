schedlab: 1
schedules:
  learning_rate:
    base: 0.001
    clock: env_steps
    length: 102400
    stack:
      linear: {start: 1.0, end: 0.0, length: 100%}
  clip_range:
    base: 0.2
    clock: env_steps
    length: 102400
    stack:
      linear: {start: 1.0, end: 0.0, length: 100%}
run: {steps_per_update: 256}
origin:
  format: sb3_zoo
  name: sb3_zoo.yml
  text: |
    # Hyperparameters for rl-baselines3-zoo: python -m rl_zoo3.train --algo ppo --env CartPole-v1 --conf-file sb3_zoo.yml
    CartPole-v1: &classic
      policy: 'MlpPolicy'
      n_timesteps: 102400
      n_envs: 8
      n_steps: 32
      learning_rate: lin_1e-3
      clip_range: lin_0.2

    Acrobot-v1:
      <<: *classic
      learning_rate: !!float 3e-4
  encoding: utf_8
  variant: CartPole-v1
  assumptions:
    - {name: algo, value: ppo, file: sb3_zoo.yml, line: 2, kind: default}
  anchors:
    - {schedule: learning_rate, file: sb3_zoo.yml, line: 7}
    - {schedule: clip_range, file: sb3_zoo.yml, line: 8}
