"""Inference with an exported network on ONNX Runtime, without PyTorch."""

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

        onnxruntime.disable_telemetry_events()  # in case the program imported it before Descant
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = threads
        settings.log_severity_level = 4  # a failure is raised, and need not be printed too
        settings.add_session_config_entry("session.load_model_format", "ONNX")
        self._session = onnxruntime.InferenceSession(
            graph, settings, providers=["CPUExecutionProvider"]
        )
        self._session.disable_fallback()
        self._inputs = [each.name for each in self._session.get_inputs()]

    def __call__(self, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
        taken = {name: inputs[name] for name in self._inputs}  # an older graph may take fewer
        outputs: list[NDArray[Any]] = self._session.run(None, taken)
        return outputs


def log_softmax(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    """Log probabilities along the last axis."""
    shifted = logits - logits.max(-1, keepdims=True)
    result: NDArray[np.float32] = shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))
    return result
