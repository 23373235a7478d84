schedlab: 1
schedules:
  learning_rate:
    base: 0.001
    clock: updates
    length: 1500
    stack:
      sequence:
        stages:
          - linear: {start: 0.0, end: 1.0, length: 100}
          - cosine: {start: 1.0, end: 0.01, length: 1400}
run: {updates_per_epoch: 50}
origin:
  format: torch
  name: train.py
  text: |
    import argparse, json
    import torch, yaml
    from torch.utils.data import DataLoader, TensorDataset
    from training.sched import adjust_lr
    from training.model import build

    def main():
        p = argparse.ArgumentParser()
        p.add_argument("--config", default="configs/base.yaml")
        p.add_argument("--epochs", type=int, default=20)
        p.add_argument("--batch-size", type=int, default=32)
        args = p.parse_args()
        with open(args.config) as f:
            cfg = yaml.safe_load(f)
        ds = TensorDataset(torch.randn(1600, 4), torch.randn(1600, 1))
        loader = DataLoader(ds, batch_size=args.batch_size)
        model = build()
        opt = torch.optim.AdamW(model.parameters(), lr=cfg["lr"])
        seen = []
        for epoch in range(args.epochs):
            for i, (x, y) in enumerate(loader):
                adjust_lr(opt, epoch + i / len(loader), args.epochs, cfg)
                loss = ((model(x) - y) ** 2).mean()
                opt.zero_grad()
                loss.backward()
                opt.step()
                seen.append(opt.param_groups[0]["lr"])
        json.dump(seen, open("lrs.json", "w"))

    if __name__ == "__main__":
        main()
  encoding: utf_8
  folder: two_files/
  files:
    - name: configs/base.yaml
      text: |
        # base config
        lr: 1.0e-3   # peak
        min_lr: 1.0e-5
        warmup_epochs: 2
      encoding: utf_8
    - name: training/model.py
      text: |
        import torch
        def build():
            return torch.nn.Linear(4, 1)
      encoding: utf_8
    - name: training/sched.py
      text: |
        import math

        def adjust_lr(optimizer, epoch, epochs, cfg):
            """MAE-style half cosine after a warm-up"""
            if epoch < cfg["warmup_epochs"]:
                lr = cfg["lr"] * epoch / cfg["warmup_epochs"]
            else:
                lr = cfg["min_lr"] + (cfg["lr"] - cfg["min_lr"]) * 0.5 * (1.0 + math.cos(math.pi * (epoch - cfg["warmup_epochs"]) / (epochs - cfg["warmup_epochs"])))
            for g in optimizer.param_groups:
                g["lr"] = lr
            return lr
      encoding: utf_8
  arguments: [--epochs, '30']
  assumptions:
    - {name: base.lr, value: '0.001', file: configs/base.yaml, line: 2, kind: default}
    - {name: base.min_lr, value: 1e-05, file: configs/base.yaml, line: 3, kind: default}
    - {name: base.warmup_epochs, value: '2', file: configs/base.yaml, line: 4, kind: default}
    - {name: args.epochs, value: '30', file: train.py, line: 10, kind: given, flag: --epochs}
    - {name: args.batch_size, value: '32', file: train.py, line: 11, kind: default, flag: --batch-size}
    - {name: args.config, value: configs/base.yaml, file: train.py, line: 9, kind: default, flag: --config}
  anchors:
    - {schedule: learning_rate, file: train.py, line: 18}
