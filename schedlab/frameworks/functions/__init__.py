"""Pointing at a function, as in `train.py:get_lr`: finding such functions, and cutting one out of its file."""
