schedlab: 1
schedules:
  learning_rate:
    base: 0.01
    clock: epochs
    length: 6
    stack:
      OneCycleLR: {max_lr: 0.2, total_steps: 2400, pct_start: 0.3, anneal_strategy: cos, cycle_momentum: true,
        base_momentum: 0.85, max_momentum: 0.95, div_factor: 25.0, final_div_factor: 10000.0, three_phase: false}
origin:
  format: torch
  name: lightning_default_interval.py
  text: |
    import torch
    import lightning as L

    class Net(L.LightningModule):
        def configure_optimizers(self):
            opt = torch.optim.SGD(self.parameters(), lr=0.01)
            cyc = torch.optim.lr_scheduler.OneCycleLR(opt, max_lr=0.2, steps_per_epoch=400, epochs=6)
            return [opt], [cyc]

    L.Trainer(max_epochs=6).fit(Net())
  encoding: utf_8
  assumptions:
    - {name: max_epochs, value: '6', file: lightning_default_interval.py, line: 10, kind: default}
    - {name: max_steps, value: '-1', file: lightning_default_interval.py, line: 10, kind: default}
  remarks:
    - code: clock-mismatch
      file: lightning_default_interval.py
      line: 7
      message: The scheduler is laid out for 2,400 steps, but it is stepped 6 times, once after each epoch,
        and the rate stays between 0.008 and 0.00802. Set its interval to "step".
      severity: warning
      fix: 'Set interval: step'
      mends:
        - {file: lightning_default_interval.py, line: 8, column: 23, end_line: 8, end_column: 26, text: '{"scheduler":
            cyc, "interval": "step"}'}
      is_cause: true
  anchors:
    - {schedule: learning_rate, file: lightning_default_interval.py, line: 7}
