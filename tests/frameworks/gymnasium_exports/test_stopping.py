"""How an exported script takes the signals that stop it."""

import subprocess
import sys

import pytest

from schedlab.frameworks.gymnasium import script


@pytest.mark.parametrize(("pause", "is_saved"), [(0, True), (1.2, False)])
def test_a_request_that_comes_twice_still_leaves_time_to_save_and_a_later_one_does_not(pause, is_saved):
    lines = [
        *script.IMPORTS,
        script.HELPERS,
        "stop = StopOnSignal()",
        f"signal.raise_signal(signal.SIGTERM); time.sleep({pause}); signal.raise_signal(signal.SIGTERM)",
        "print(stop.is_set())",
    ]
    ended = subprocess.run([sys.executable, "-c", "\n".join(lines)], capture_output=True, text=True, check=False)
    assert (ended.stdout == "True\n", ended.returncode == 0) == (is_saved, is_saved) and not ended.stderr
