schedlab: 1
schedules:
  learning_rate:
    base: 0.01
    clock: updates
    length: 2400
    stack:
      OneCycleLR: {max_lr: 0.2, total_steps: 2400, pct_start: 0.3, anneal_strategy: cos, cycle_momentum: true,
        base_momentum: 0.85, max_momentum: 0.95, div_factor: 25.0, final_div_factor: 10000.0, three_phase: false}
run: {updates_per_epoch: 400}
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
            return [opt], [{"scheduler": cyc, "interval": "step"}]

    L.Trainer(max_epochs=6).fit(Net())
  encoding: utf_8
  assumptions:
    - {name: accumulate_grad_batches, value: '1', file: lightning_default_interval.py, line: 10, kind: default}
    - {name: max_epochs, value: '6', file: lightning_default_interval.py, line: 10, kind: default}
    - {name: max_steps, value: '-1', file: lightning_default_interval.py, line: 10, kind: default}
    - {name: len(train_loader), value: '400', file: lightning_default_interval.py, line: 10, kind: placeholder}
  anchors:
    - {schedule: learning_rate, file: lightning_default_interval.py, line: 7}
  opened:
    - name: ''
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
