"""`log.csv` is from this script. It was stopped at update 600, and resumed from a checkpoint of the weights alone."""

import torch
from torch.optim.lr_scheduler import OneCycleLR

UPDATES = 1000

model = torch.nn.Linear(16, 1)
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
scheduler = OneCycleLR(optimizer, max_lr=1e-3, total_steps=UPDATES, pct_start=0.1)

for step in range(UPDATES):
    inputs = torch.randn(32, 16)
    loss = (model(inputs) - inputs.sum(1, keepdim=True)).square().mean()
    loss.backward()
    if step % 20 == 0:
        print(f"{step},{scheduler.get_last_lr()[0]:.4g}")
    optimizer.step()
    optimizer.zero_grad()
    scheduler.step()
