"""An environment whose every episode is known beforehand, and curricula for it."""

import gymnasium
import numpy as np

from schedlab.design.model import Design


class Pays(gymnasium.Env):
    """Episodes of 4 steps, whose return is the `pay` that they began with. They succeed while that is below 3."""

    observation_space, action_space = gymnasium.spaces.Box(-1, 1, (1,)), gymnasium.spaces.Discrete(2)

    def __init__(self, reports=True):
        self.reports = reports
        self.pay, self.wind, self.size = 0.0, 0.0, 1

    def set_pay(self, pay):
        self.pay = pay

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.pay = (options or {}).get("wage", self.pay)
        self.left, self.paid, self.options = 4, self.pay, dict.copy(options or {})
        return np.zeros(1, np.float32), {}

    def step(self, action):
        self.left -= 1
        info = {"is_success": np.bool_(self.paid < 3)} if self.reports and not self.left else {}
        return np.zeros(1, np.float32), self.paid / 4, not self.left, False, info


def lessons(values=(1, 2, 3), thresholds=(0.5, 1.5), **criteria):
    """By default each ends after its third episode."""
    ends = [{"threshold": each, "min_lesson_length": 3, "signal_smoothing": False} | criteria for each in thresholds]
    return [{"value": value, "completion_criteria": end} for value, end in zip(values, [*ends, None], strict=True)]


def design_of(parameters=None, **more):
    curriculum = {"rules": "gymnasium", "max_steps": 4000, "parameters": parameters or {"pay": lessons()}} | more
    return Design.model_validate({"curriculum": curriculum})


def play(env, episodes):
    """The return of each episode."""
    returns = []
    for _ in range(episodes):
        env.reset()
        returns.append(0)
        is_over = False
        while not is_over:
            _, reward, terminated, truncated, _ = env.step(0)
            returns[-1] += reward
            is_over = terminated or truncated
    return returns
