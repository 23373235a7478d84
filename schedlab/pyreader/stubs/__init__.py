"""What Python's built-ins mean, and the packages that any training script uses for numbers and settings."""

from schedlab.pyreader.stubs import arguments, arrays, builtins, configs, hydra, system

NATIVES = builtins.NATIVES | arrays.NATIVES | system.NATIVES | arguments.NATIVES | configs.NATIVES | hydra.NATIVES
