"""What the neural models share.

`options`, `runtime` and `validation` need no PyTorch. `loop`, `checkpoint`, `export` and
`weights` do, so a model imports them inside `fit`, after `require_training()`.
"""

import os

from descant.errors import require

# ONNX Runtime reports to its makers, and keeps a device id, unless this is set before its import.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def require_training() -> None:
    """Raise, saying how to install it, unless the train extra is there."""
    for module in ("torch", "accelerate", "onnx"):
        require(module, "train", "training a neural model")


def is_main_process() -> bool:
    """False in every process but the first of those that `torchrun` starts."""
    return os.environ.get("RANK", "0") == "0"
