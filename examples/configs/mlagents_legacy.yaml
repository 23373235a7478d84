# The flat format of ML-Agents up to 0.16.
default:
    trainer: ppo
    batch_size: 64
    buffer_size: 512
    learning_rate: 3.0e-4
    beta: 5.0e-3
    epsilon: 0.2
    lambd: 0.95
    num_epoch: 3
    hidden_units: 32
    num_layers: 1
    use_recurrent: false
    max_steps: 5.0e4
    summary_freq: 1000

RunnerBrain:
    learning_rate: 1e-3
    learning_rate_schedule: constant

ChaserBrain:
    max_steps: 1.0e5   # it learns more slowly
