"""A training loop with a common mistake: the cosine is a quarter as long as the run."""

import argparse

import torch
from torch.optim.lr_scheduler import CosineAnnealingLR

parser = argparse.ArgumentParser()
parser.add_argument("--lr", type=float, default=0.1)
parser.add_argument("--epochs", type=int, default=400)
args = parser.parse_args()

inputs = torch.randn(256, 8)
targets = inputs.sum(dim=1, keepdim=True)
model = torch.nn.Linear(8, 1)
optimizer = torch.optim.SGD(model.parameters(), lr=args.lr)
scheduler = CosineAnnealingLR(optimizer, T_max=100)

for _ in range(args.epochs):
    optimizer.zero_grad()
    torch.nn.functional.mse_loss(model(inputs), targets).backward()
    optimizer.step()
    scheduler.step()
