"""The trainer of Hnefi's networks. docs/training.md is its manual."""

import os

# ONNX Runtime reads this when it starts, here and in every process that we start.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# PyTorch's idle threads would otherwise spin on the cores that the fused passes need.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


class TrainerError(Exception):
    """A fault that the user can mend, reported without a traceback."""
