"""These tests launch their pipelines with the helpers of tests/pipelines."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "pipelines"))
