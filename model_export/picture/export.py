"""Writing the trained parts as the ONNX graphs that the engine runs."""

from pathlib import Path

import torch
from torch import Tensor, nn

from otio_filmgpt.analysis.picture.compact import FRAME_GRAPH, USABLE_GRAPH
from otio_filmgpt.core.files import atomic
from otio_filmgpt_export.picture.backbone import Backbone
from otio_filmgpt_export.picture.framing import FramingHeads, log_head_share
from otio_filmgpt_export.picture.look import Projection, describe
from otio_filmgpt_export.picture.usable import UsableHead


class FrameNetwork(nn.Module):
    """Maps RGB bytes [1, height, width, 3] to one row of the engine's `READING`."""

    def __init__(
        self, backbone: Backbone, framing: FramingHeads, place: Projection, setup: Projection
    ) -> None:
        super().__init__()
        self.backbone, self.framing, self.place, self.setup = backbone, framing, place, setup

    def forward(self, frame: Tensor) -> Tensor:
        maps = self.backbone(frame)
        read = self.framing(maps.middle, maps.wide, maps.summary)
        what, where = describe(frame, maps)
        size = log_head_share(read, maps.sizes, torch.ones_like(frame[0, :, 0, 0]).float().sum().log())
        framing = [size[:, None], read.content, read.light, read.card[:, None]]
        return torch.cat([*framing, self.place(what), self.setup(where)], 1)


def export_frame_network(network: FrameNetwork, folder: Path) -> None:
    _write(network, torch.zeros(1, 128, 228, 3, dtype=torch.uint8), "frame", (1, 2), folder / FRAME_GRAPH)


def export_usable(usable: UsableHead, folder: Path) -> None:
    _write(usable, torch.zeros(1, len(usable.mean), 32), "inputs", (2,), folder / USABLE_GRAPH)


def _write(module: nn.Module, example: Tensor, name: str, free_axes: tuple[int, ...], path: Path) -> None:
    shapes = (dict.fromkeys(free_axes, torch.export.Dim.DYNAMIC),)
    program = torch.onnx.export(
        module.eval(), (example,), input_names=[name], dynamic_shapes=shapes, verbose=False
    )
    assert program is not None
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, which hold the builder's paths
    with atomic(path) as draft:
        program.save(draft, external_data=False)
