schedlab: 1
title: Suggested schedule
notes:
  - {text: 'The suggested rate warms up in a straight line to 0.003 over 149 steps, holds for 1,951 steps,
      and decays in a straight line to 9e-5 over 900 steps. At step 3,000 the forecast loss is 1.43 (90%:
      1.38 to 1.49).'}
schedules:
  learning_rate:
    base: 0.003
    clock: updates
    length: 3000
    stack:
      sequence:
        stages:
          - linear: {start: 0.0, end: 1.0, length: 149}
          - constant: {value: 1.0, length: 1951}
          - linear: {start: 1.0, end: 0.03, length: 900}
