"""Where the third-party files are. They may not be copied into the project, so this suite alone reads them."""

import os
from pathlib import Path

SHARED = Path(os.environ.get("SCHEDLAB_SHARED") or Path(__file__).resolve().parents[3] / "shared")
CORPUS = SHARED / "corpus"
LOGS = CORPUS / "logs"
UNITY = CORPUS / "unity_runs"

assert CORPUS.is_dir(), f"This suite needs the third-party files, which are not in {SHARED}. Set SCHEDLAB_SHARED."
