# A learning-rate schedule for PyTorch.
#
# Schedule: learning_rate
# Design: Two torch schedulers on one rate
"""Give the optimizer lr=BASE_LR, and call scheduler.step() after each update.

To resume, build the optimizer and the scheduler first, and then load the state_dict of both.
"""

import torch
from torch.optim.lr_scheduler import ChainedScheduler, ConstantLR, ExponentialLR

BASE_LR = 0.03
TOTAL_STEPS = 20


def make_scheduler(optimizer):
    return ChainedScheduler(
        [
            ConstantLR(optimizer, factor=0.1, total_iters=10),
            ExponentialLR(optimizer, gamma=0.3),
        ],
    )


if __name__ == "__main__":
    optimizer = torch.optim.SGD([torch.zeros(1)], lr=BASE_LR)
    scheduler = make_scheduler(optimizer)
    for step in range(TOTAL_STEPS):
        optimizer.step()
        scheduler.step()
    print("The last learning rate is", scheduler.get_last_lr())


# The design behind this module. schedlab opens it from here, for as long as the code above agrees with it.
# schedlab: 1
# title: Two torch schedulers on one rate
# notes:
#   - {text: 'When ConstantLR ends at step 10, does the rate come back to 0.03? Click the curve there to
#       see why not, then switch to **One after another**.'}
# schedules:
#   learning_rate:
#     base: 0.03
#     clock: updates
#     length: 20
#     stack:
#       ChainedScheduler:
#         schedulers:
#           - ConstantLR: {factor: 0.1, total_iters: 10}
#           - ExponentialLR: {gamma: 0.3}
