"""The part of a GA3C configuration that schedlab reads."""


class Config:
    EPISODES = 2 * 10**5
    ANNEALING_EPISODE_COUNT = EPISODES // 2

    LEARNING_RATE_START = 0.0003  # falls to a tenth
    LEARNING_RATE_END = 0.00003

    BETA_START = 0.01
    BETA_END = BETA_START

    STAT_ROLLING_MEAN_WINDOW = 500
