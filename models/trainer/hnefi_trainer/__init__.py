"""The trainer of Hnefi's networks. docs/training.md is its manual."""

import os

# ONNX Runtime reads this when it starts, here and in every process that we start.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


class TrainerError(Exception):
    """A fault that the user can mend, reported without a traceback."""
