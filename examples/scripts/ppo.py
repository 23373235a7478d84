"""Stable-Baselines3 with a common mistake: each call of learn() counts its progress anew."""

from stable_baselines3 import PPO

agent = PPO("MlpPolicy", "CartPole-v1", learning_rate=lambda left: 3e-4 * left)
for _ in range(10):
    agent.learn(20480, reset_num_timesteps=False)
