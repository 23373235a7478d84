"""Plans, and logs whose rates are worked out by arithmetic."""

import math

SCRIPT = """import math, torch
ACCUM, EPOCHS, WARMUP = 4, 5, 40
optimizer = torch.optim.AdamW(model.parameters(), lr=0.01)
total = {total}
def factor(step):
    if step < WARMUP:
        return step / WARMUP
    return 0.5 * (1 + math.cos(math.pi * min(1.0, (step - WARMUP) / (total - WARMUP))))
scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, factor)
{loop}
        optimizer.step()
        scheduler.step()
"""
PLAN = SCRIPT.format(total="400", loop="for epoch in range(EPOCHS):\n    for batch in range(80):")
OPEN_PLAN = SCRIPT.format(total="EPOCHS * len(loader)", loop="for epoch in range(EPOCHS):\n    for batch in loader:")
"""Only the data can tell its length."""
BY_EPOCH = """import torch
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, T_max=20)
for epoch in range(20):
    for batch in loader:
        optimizer.step()
    scheduler.step()
"""


def rate(step, peak=0.01, warmup=40, total=400, floor=0):
    if step < warmup:
        return peak * step / warmup
    return floor + (peak - floor) * (1 + math.cos(math.pi * min(1, (step - warmup) / (total - warmup)))) / 2


def rate_by_epoch(epoch):
    return 0.05 * (1 + math.cos(math.pi * epoch / 20))


def table(rate_at, steps=range(400), clock="step", digits=17):
    return f"{clock},lr\n" + "".join(f"{step},{rate_at(step):.{digits}g}\n" for step in steps)
