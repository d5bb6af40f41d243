"""A stand-in for a GPU's decoder that gives up on a good stream."""

from itertools import count

import av
import pytest

from otio_filmgpt import Trim
from otio_filmgpt.core.errors import MediaError
from otio_filmgpt.footage import readings
from otio_filmgpt.media import frames
from otio_filmgpt.media.decoder import PictureDecoder
from tests.support.edits import picture_clips, span_s
from tests.support.footage import make_take
from tests.support.timelines import Quiet


@pytest.mark.parametrize("fails_at", ["opening", 0, 150])
def test_the_cpu_takes_over_and_the_edit_is_the_same(tmp_path, monkeypatch, fails_at):
    take = make_take(tmp_path / "a.mp4", 12, dead_s=[(7, 9)])

    def cut(name):
        monkeypatch.setenv("FILMGPT_CACHE", str(tmp_path / name))
        result = Trim(sources=[take]).run(Quiet())
        return [span_s(clip) for clip in picture_clips(result.timeline)], result.warnings

    expected, real_open, real_decode = cut("cpu"), av.open, PictureDecoder.decode
    accelerated, packets = [], count()

    def opened(*arguments, hwaccel=None, **options):
        accelerated.append(hwaccel)
        if hwaccel and fails_at == "opening":
            raise av.error.InvalidDataError(1, "unsupported")
        return real_open(*arguments, **options)

    def decode(self, packet, **options):
        if accelerated[-1] and next(packets) >= fails_at:
            raise MediaError("is damaged near 0.0 s")
        return real_decode(self, packet, **options)

    for module in (frames, readings):
        monkeypatch.setattr(module, "hardware_decoder", lambda device, codec: device != "cpu" or None)
    monkeypatch.setattr(av, "open", opened)
    monkeypatch.setattr(PictureDecoder, "decode", decode)
    assert cut("gpu") == expected
    assert any(accelerated) and len(expected[0]) == 2
