"""Writing a torch module as an ONNX graph."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from inspect import signature
from pathlib import Path

import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass

OPSET = 18


def write_graph(
    module: torch.nn.Module,
    example: Mapping[str, torch.Tensor],
    free_axes: Mapping[str, Sequence[str | None]],
    outputs: Sequence[str],
    path: Path,
) -> None:
    """`free_axes` names each input's leading axes that may vary. Examples need sizes above 1 on those."""
    shapes = tuple(
        {axis: name for axis, name in enumerate(free_axes.get(key, ())) if name} for key in example
    )
    variadic = any(p.kind is p.VAR_POSITIONAL for p in signature(module.forward).parameters.values())
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            module.eval(),
            tuple(example.values()),
            input_names=list(example),
            output_names=list(outputs),
            dynamic_shapes=(shapes,) if variadic else shapes,
            opset_version=OPSET,
            verbose=False,
        )
    assert program is not None
    ClearMetadataAndDocStringPass()(program.model)  # the exporter records the paths of the source files
    program.save(path)
