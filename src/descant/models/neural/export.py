"""Export of a PyTorch module to ONNX, and its quantization to 8 bits."""

import io
import logging
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import onnx
import torch

_OPSET = 18


def to_onnx(
    module: torch.nn.Module,
    inputs: Mapping[str, torch.Tensor],
    outputs: Sequence[str],
    dynamic: Mapping[str, Mapping[int, str]] | None = None,
) -> bytes:
    """Trace `module(*inputs.values())`. `dynamic` names, by input, the axes of varying length."""
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        # Tracing takes a fraction of a second where `torch.export` takes many, at each checkpoint.
        torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            buffer,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes=dynamic,
            opset_version=_OPSET,
            dynamo=False,
        )
    return buffer.getvalue()


def quantised(graph: bytes) -> bytes:
    """`graph` with its weight matrices in 8 bits: a quarter the size, and faster on a CPU.

    Activations are scaled as each call runs, by their range over the whole call. So rows of one
    batch, and positions of one sequence, affect each other's rounding.
    """
    from onnxruntime.quantization import QuantType, quantize_dynamic

    before = logging.root.manager.disable
    logging.disable(logging.WARNING)  # it gives advice through the root logger
    try:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "graph.onnx"
            quantize_dynamic(
                onnx.load_from_string(graph),
                path,
                op_types_to_quantize=["MatMul", "LSTM"],
                per_channel=True,
                reduce_range=True,  # x86 without VNNI overflows on the full range
                weight_type=QuantType.QInt8,
            )
            return path.read_bytes()
    finally:
        logging.disable(before)
