"""What the tests and the benchmarks share: a driver for the app, real training runs, and the scores of forecasts."""
