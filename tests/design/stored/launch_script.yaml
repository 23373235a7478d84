schedlab: 1
schedules:
  learning_rate:
    base: 2.0e-05
    clock: updates
    length: 100
    stack:
      linear: {start: 1.0, end: 0.0, length: 100}
run: {batch_size: 4, devices: 2}
origin:
  format: transformers-launch
  name: launch.sh
  text: |
    torchrun --nproc_per_node 2 train.py --output_dir o --learning_rate 2e-5 --max_steps 100 --per_device_train_batch_size 4
  encoding: utf_8
  assumptions:
    - {name: lr_scheduler_type, value: linear, file: launch.sh, line: 1, kind: default}
    - {name: gradient_accumulation_steps, value: '1', file: launch.sh, line: 1, kind: default}
    - {name: warmup_steps, value: '0', file: launch.sh, line: 1, kind: default}
  anchors:
    - {schedule: learning_rate, file: launch.sh, line: 1}
