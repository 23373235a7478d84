schedlab: 1
schedules:
  learning_rate:
    base: 0.1
    clock: epochs
    length: 40
    stack:
      CosineAnnealingLR: {T_max: 10, eta_min: 0.0}
origin:
  format: torch
  name: n.ipynb
  text: |
    # %% cell 2
    import torch
    lr = 0.1
    # %% cell 3
    opt = torch.optim.SGD(model.parameters(), lr=lr)
    s = torch.optim.lr_scheduler.CosineAnnealingLR(opt, T_max=10)
    for epoch in range(40):
        opt.step()
        s.step()
  encoding: utf_8
  assumptions:
    - {name: lr, value: '0.1', file: n.ipynb, line: 3, kind: default}
  anchors:
    - {schedule: learning_rate, file: n.ipynb, line: 6}
