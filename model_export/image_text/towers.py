"""The picture tower and the text tower of SigLIP and CLIP, each for one input at a time."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray
from onnx import TensorProto, helper, numpy_helper

Weights = Callable[[str], NDArray[np.float32]]
_OPSET, _IR_VERSION = 20, 9
_LARGE_BYTES = 1024
_WEIGHT_LEVELS = 63  # each side of zero. With more, sums overflow on processors that lack VNNI


class _Graph:
    """Operators in the making. A value is its name; states are [tokens, width]."""

    def __init__(self, weights: Weights, config: Mapping[str, Any], store: BinaryIO) -> None:
        """Large constants go straight into `store`, a file beside the graph, so that none is held."""
        self.weights, self.config, self._store = weights, config, store
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def op(self, kind: str, *inputs: str | ArrayLike, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self._nodes.append(helper.make_node(kind, names, [name := f"v{len(self._nodes)}"], **attributes))
        return name

    def _constant(self, value: ArrayLike) -> str:
        array = np.asarray(value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else array.dtype, order="C", copy=False)
        name = f"c{len(self._constants)}"
        if array.nbytes < _LARGE_BYTES:
            self._constants.append(numpy_helper.from_array(array, name))
            return name
        tensor = TensorProto(
            name=name,
            dims=array.shape,
            data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
            data_location=TensorProto.EXTERNAL,
        )
        place = {
            "location": Path(self._store.name).name,
            "offset": self._store.tell(),
            "length": array.nbytes,
        }
        for key, text in place.items():
            tensor.external_data.add(key=key, value=str(text))
        self._store.write(array.data)
        self._constants.append(tensor)
        return name

    def linear(self, states: str, key: str) -> str:
        return self.op("Gemm", states, self.weights(f"{key}.weight"), self.weights(f"{key}.bias"), transB=1)

    def norm(self, states: str, key: str) -> str:
        scale, bias = self.weights(f"{key}.weight"), self.weights(f"{key}.bias")
        return self.op("LayerNormalization", states, scale, bias, epsilon=self.config["layer_norm_eps"])

    def mlp(self, states: str, key: str) -> str:
        wide, activation = self.linear(states, f"{key}.fc1"), self.config["hidden_act"]
        if activation == "quick_gelu":
            wide = self.op("Mul", wide, self.op("Sigmoid", self.op("Mul", wide, 1.702)))
        elif activation in ("gelu", "gelu_pytorch_tanh", "gelu_new"):
            wide = self.op("Gelu", wide, approximate="none" if activation == "gelu" else "tanh")
        else:
            raise ValueError(f"its activation, {activation}, is not supported")
        return self.linear(wide, f"{key}.fc2")

    def attend(self, query: str, key: str, value: str, mask: NDArray[np.float32] | None = None) -> str:
        heads, width = self.config["num_attention_heads"], self.config["hidden_size"]
        query, key, value = (
            self.op("Transpose", self.op("Reshape", part, [-1, heads, width // heads]), perm=order)
            for part, order in ((query, [1, 0, 2]), (key, [1, 2, 0]), (value, [1, 0, 2]))
        )
        logits = self.op("Mul", self.op("MatMul", query, key), (width // heads) ** -0.5)
        shares = self.op("Softmax", logits if mask is None else self.op("Add", logits, mask))
        return self.op(
            "Reshape", self.op("Transpose", self.op("MatMul", shares, value), perm=[1, 0, 2]), [-1, width]
        )

    def encoder(self, states: str, tower: str, mask: NDArray[np.float32] | None = None) -> str:
        for number in range(self.config["num_hidden_layers"]):
            layer = f"{tower}.encoder.layers.{number}"
            normed = self.norm(states, f"{layer}.layer_norm1")
            query, key, value = (self.linear(normed, f"{layer}.self_attn.{part}_proj") for part in "qkv")
            mixed = self.linear(self.attend(query, key, value, mask), f"{layer}.self_attn.out_proj")
            states = self.op("Add", states, mixed)
            states = self.op(
                "Add", states, self.mlp(self.norm(states, f"{layer}.layer_norm2"), f"{layer}.mlp")
            )
        return states

    def finished(self, row: str, inputs: Mapping[str, tuple[int, list[int]]]) -> onnx.ModelProto:
        """The graph, whose output is `row` [1, width] as a unit vector [width]."""
        output = self.op("Squeeze", self.op("LpNormalization", row), [0])
        graph = helper.make_graph(
            self._nodes,
            "tower",
            [helper.make_tensor_value_info(name, *form) for name, form in inputs.items()],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, ["width"])],
            self._constants,
        )
        return helper.make_model(
            graph, opset_imports=[helper.make_opsetid("", _OPSET)], ir_version=_IR_VERSION
        )


class _ByteGraph(_Graph):
    """Multiplies in eight bits, which a CPU does about three times as fast."""

    def linear(self, states: str, key: str) -> str:
        if ".encoder." not in key:  # the head has one row, so nothing would be gained
            return super().linear(states, key)
        # A few tokens are far larger than the rest, so each is scaled by its own peak before rounding.
        peaks = self.op("Max", self.op("ReduceMax", self.op("Abs", states), [1]), 1e-6)
        levels, step, zero = outputs = [f"{key}.{part}" for part in ("levels", "step", "zero")]
        scaled = self.op("Div", states, peaks)
        self._nodes.append(helper.make_node("DynamicQuantizeLinear", [scaled], outputs))
        matrix = self.weights(f"{key}.weight").T  # [inputs, outputs]
        steps = np.abs(matrix).max(axis=0).clip(1e-12) / _WEIGHT_LEVELS
        sums = self.op("MatMulInteger", levels, np.round(matrix / steps).astype(np.int8), zero)
        product = self.op("Mul", self.op("Cast", sums, to=TensorProto.FLOAT), self.op("Mul", step, steps))
        return self.op("Add", self.op("Mul", product, peaks), self.weights(f"{key}.bias"))


def picture_tower(
    weights: Weights,
    config: Mapping[str, Any],
    is_clip: bool,
    mean: list[float],
    deviation: list[float],
    store: BinaryIO,
    *,
    in_bytes: bool = False,
) -> onnx.ModelProto:
    """From `pixels`, RGB bytes [side, side, 3]. `mean` and `deviation` are by channel, from 0 to 1."""
    graph = (_ByteGraph if in_bytes else _Graph)(weights, config, store)
    side_px, own = config["image_size"], "vision_model.embeddings"
    pixels = graph.op("Sub", graph.op("Cast", "pixels", to=TensorProto.FLOAT), 255.0 * np.array(mean))
    pixels = graph.op("Transpose", graph.op("Div", pixels, 255.0 * np.array(deviation)), perm=[2, 0, 1])
    kernel = [weights(f"{own}.patch_embedding.{part}") for part in ("weight", "bias")[: 2 - is_clip]]
    patches = graph.op(
        "Conv", graph.op("Unsqueeze", pixels, [0]), *kernel, strides=[config["patch_size"]] * 2
    )
    states = graph.op("Transpose", graph.op("Reshape", patches, [config["hidden_size"], -1]))
    if is_clip:
        states = graph.op("Concat", weights(f"{own}.class_embedding")[None], states, axis=0)
    states = graph.op("Add", states, weights(f"{own}.position_embedding.weight"))
    if is_clip:
        states = graph.norm(states, "vision_model.pre_layrnorm")  # spelt so in every checkpoint
    states = graph.norm(graph.encoder(states, "vision_model"), "vision_model.post_layernorm")
    if is_clip:
        row = graph.op("MatMul", graph.op("Gather", states, [0]), weights("visual_projection.weight").T)
    else:
        row = _probed(graph, states, "vision_model.head")
    return graph.finished(row, {"pixels": (TensorProto.UINT8, [side_px, side_px, 3])})


def _probed(graph: _Graph, states: str, head: str) -> str:
    """SigLIP pools the patches by attention from one learned vector."""
    matrices, biases = (
        np.split(graph.weights(f"{head}.attention.in_proj_{part}"), 3) for part in ("weight", "bias")
    )
    inputs = (graph.weights(f"{head}.probe")[0], states, states)
    query, key, value = (
        graph.op("Gemm", *parts, transB=1) for parts in zip(inputs, matrices, biases, strict=True)
    )
    row = graph.linear(graph.attend(query, key, value), f"{head}.attention.out_proj")
    return graph.op("Add", row, graph.mlp(graph.norm(row, f"{head}.layernorm"), f"{head}.mlp"))


def text_tower(
    weights: Weights, config: Mapping[str, Any], is_clip: bool, store: BinaryIO
) -> onnx.ModelProto:
    """From `tokens`, padded to the model's length, and `last` [1], the place of the end-of-text token."""
    graph, length, own = (
        _Graph(weights, config, store),
        config["max_position_embeddings"],
        "text_model.embeddings",
    )
    states = graph.op("Gather", weights(f"{own}.token_embedding.weight"), "tokens")
    states = graph.op("Add", states, weights(f"{own}.position_embedding.weight"))
    causal = np.triu(np.full((length, length), -np.inf, np.float32), 1) if is_clip else None
    states = graph.norm(graph.encoder(states, "text_model", causal), "text_model.final_layer_norm")
    if is_clip:
        row = graph.op("MatMul", graph.op("Gather", states, "last"), weights("text_projection.weight").T)
    else:  # SigLIP reads the last place, padding or not
        row = graph.linear(graph.op("Gather", states, [length - 1]), "text_model.head")
    return graph.finished(row, {"tokens": (TensorProto.INT64, [length]), "last": (TensorProto.INT64, [1])})
