"""The training loop and the inference runtime that the neural models share.

`validation` splits the pieces, `loop` trains with `checkpoint`s, `weights` and `export` store the
result, and `runtime` runs it. Only `options`, `runtime` and `validation` work without PyTorch, so a
model imports the others inside `fit`, after `require_training()`.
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
