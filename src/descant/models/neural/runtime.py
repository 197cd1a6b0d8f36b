"""Running an exported network, without PyTorch."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from descant.errors import DescantError

# The key under which a tensor names its file, and the operator that loads compiled code. Protobuf
# stores strings as they are, so a graph without these words can use neither.
_OUTSIDE = (b"location", b"EPContext")


class Session:
    """An ONNX graph on the CPU. Call it with its inputs by name; it returns its outputs in order.

    One thread is the default: it starts soonest, and its sums never change their order.
    """

    def __init__(self, graph: bytes, *, threads: int = 1) -> None:
        if any(word in graph for word in _OUTSIDE):
            raise DescantError(
                "this model's network points outside its file, which Descant does not allow. "
                "Copy or train the model again."
            )
        import onnxruntime

        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = threads
        settings.log_severity_level = 4  # a failure is raised, and need not be printed too
        settings.add_session_config_entry("session.load_model_format", "ONNX")
        with _as_damage():
            self._session = onnxruntime.InferenceSession(
                graph, settings, providers=["CPUExecutionProvider"], enable_fallback=False
            )

    def __call__(self, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
        with _as_damage():
            outputs: list[NDArray[Any]] = self._session.run(None, inputs)
        return outputs


@contextmanager
def _as_damage() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # ONNX Runtime's errors have no common base
        cause = " ".join(str(error).split())[:200]
        raise DescantError(
            f"this model's network cannot be run ({cause}). Copy or train the model again."
        ) from error


def log_softmax(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    """Log probabilities along the last axis."""
    shifted = logits - logits.max(-1, keepdims=True)
    result: NDArray[np.float32] = shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))
    return result
