"""The largest input that schedlab accepts. docs/limits.md states the same figures."""

MB = 1 << 20

CONFIG_BYTES = 1 * MB
"""A design, a config or a script."""
NOTEBOOK_BYTES = 200 * MB
"""With its outputs. Its code counts as a script."""
PROJECT_BYTES = 4 * MB
"""The files that one script imports and loads, together."""
LOG_BYTES = 500 * MB
"""One log file or zip."""
STATUS_BYTES = 20 * MB
"""A run's training_status.json."""
STORED_BYTES = 32 * MB
"""The uploads that the app keeps in the browser, together."""
UNPACKED_BYTES = 500 * MB
"""The logs inside one zip, together."""
YAML_DEPTH = 64
YAML_VALUES = 100_000
"""Counted with every alias written out."""
STAGES = 200
"""In one schedule."""
STAGE_DEPTH = 12
SCHEDULES = 300
STEPS = 10**12
"""The length of a closed-form schedule."""
TORCH_STEPS = 10**9
"""The length of a schedule with a torch stage, which is walked from step 0."""
PLATEAU_STEPS = 10**6
"""The length of a schedule with ReduceLROnPlateau, which takes one metric at a time."""
CAPTURED_STEPS = 10**7
"""The length of a live scheduler or function, which is stepped in Python."""
METRIC_VALUES = 20_000
"""An uploaded metric, which is stored in the design."""
GROUPS = 100
BATCH_SIZES = 2_000
"""In one ramp-up of the batch."""
CHAINED_STEPS = 10**7
"""The length of a run whose mmengine schedulers act on each other, and are gone through step by step."""
SCRIPT_STEPS = 120_000
"""Statements and expressions followed in one script."""
SCRIPT_ARITHMETIC = 12_000_000
"""Operations spent on the loops of one script that have no closed form, and are gone through round by round."""
TERM_PARTS = 20_000
"""Numbers and operators in one value of a script."""
TERM_DEPTH = 220
SCRIPT_TOKENS = 150_000
"""Words and signs in one script."""
SHELL_ITERATIONS = 1_000
"""Those of one loop of a shell script that are followed. After them, what the loop sets is unknown."""
FORMULA_CHARACTERS = 4_000
FORMULA_DEPTH = 60
CSV_STEPS = 2_000_000
"""Rows of a CSV that the app builds in memory. The command line streams any number."""
LINK_CHARACTERS = 8_000
DRAWS = 10_000
LOG_FILES = 10_000
"""In one folder or zip."""
LOG_RECORDS = 2_000_000
"""In one JSON file or list of numbers."""
TABLE_LINES = 10_000_000
"""In one console log, CSV or other delimited table, or among the metrics of an MLflow database."""
TABLE_COLUMNS = 5_000
EPISODES = 10**7
"""In one simulated run."""
LESSONS = 200
"""In one curriculum, over all its parameters, not counting each one's first."""
KNOTS = 1_000
"""In one exported schedule. A curve that needs more is exported with a larger error."""
READ_KNOTS = 5_000
"""In one schedule of an RLlib config."""
CHECKED_VARIANTS = 100
"""Those of one file that `check` goes through."""
VARIANTS = 1_000
"""The experiments and grid points of one RLlib file that can be chosen."""
