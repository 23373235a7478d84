{
  "schedlab": 1,
  "trainer": "sb3",
  "schedules": {
    "learning_rate": {
      "base": 0.001,
      "clock": "env_steps",
      "length": 40960,
      "stack": {
        "linear": {
          "start": 1.0,
          "end": 0.1,
          "length": "100%"
        }
      }
    }
  },
  "run": {
    "episode_length": 80.0
  },
  "curriculum": {
    "rules": "gymnasium",
    "max_steps": 40960,
    "delivery": {
      "x_threshold": {
        "by": "attribute",
        "name": "x_threshold"
      }
    },
    "parameters": {
      "x_threshold": [
        {
          "name": "Long track",
          "value": 4.8,
          "completion_criteria": {
            "measure": "reward",
            "threshold": 50.0,
            "min_lesson_length": 20,
            "signal_smoothing": true,
            "require_reset": false
          }
        },
        {
          "name": "Usual track",
          "value": 2.4,
          "completion_criteria": {
            "measure": "success",
            "threshold": 0.8,
            "min_lesson_length": 20,
            "signal_smoothing": false,
            "require_reset": false
          }
        },
        {
          "name": "Short track",
          "value": 1.2
        }
      ]
    }
  }
}