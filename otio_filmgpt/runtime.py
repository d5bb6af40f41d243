"""The one place that opens ONNX graphs."""

from pathlib import Path

import onnxruntime

from otio_filmgpt.errors import FilmGPTError

# Some builds report usage to their maker unless told not to.
onnxruntime.disable_telemetry_events()


def open_session(path: Path, threads: int = 1) -> onnxruntime.InferenceSession:
    """Load a graph on the CPU. One thread suits small graphs, and callers that run several at once."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise FilmGPTError(f"{path} is not a usable ONNX graph: {error}") from error
