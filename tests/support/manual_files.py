"""Tiny stand-ins for the files that the manual's examples name."""

import shutil
import wave
from pathlib import Path

import numpy as np
import yaml

from otio_filmgpt import Assemble
from otio_filmgpt.model.folder import BUNDLED
from otio_filmgpt.timeline.write import write_timeline
from tests.support.footage import make_take, speech
from tests.support.songs import play
from tests.support.timelines import Quiet, clip, gap, timeline, track

_TALK_S = [(0.3, 1.2), (1.5, 1.9), (2.6, 4.1), (4.4, 4.7), (5.2, 5.8)]


class Props:
    """Each method makes one kind of file at `path`, unless something is there."""

    def __init__(self, folder, rushes):
        self._folder, self._cameras = folder, {}
        self._takes = folder / "takes"
        self._takes.mkdir()
        for name, number in {"C0042.MP4": 0, "C0057.MP4": 1, "C0060.MP4": 2, "C0061.MP4": 3}.items():
            shutil.copy2(rushes / f"take_{number}.mp4", self._takes / name)
        make_take(
            self._takes / "drone/DJI_0001.MP4", 3, place=4, tags={"creation_time": "2025-06-01T10:00:00"}
        )
        self._edit = Assemble(sources=[self._takes], duration=13, pace=1.5, seed=5).run(Quiet()).timeline
        for each in self._edit.tracks:
            each[1] = gap(each[1].duration().value)

    def make(self, kind, path):
        if not (path := Path(path)).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            getattr(self, kind)(path)

    def source(self, path):
        if not path.suffix:
            shutil.copytree(self._takes, path)
        elif path.suffix.lower() in (".mov", ".mp4"):
            shutil.copy2(self._takes / "C0042.MP4", path)
        else:
            self.timeline(path)

    def timeline(self, path):
        write_timeline(self._edit, path.absolute(), Quiet())

    def interview(self, path):
        """In a place of its own, since B-roll never repeats the set-up of the A-roll."""
        movie = make_take(path.with_suffix(".mov").absolute(), 6, 24, place=5, sound=speech(_TALK_S, 6))
        movie.with_suffix(".srt").write_text(
            "1\n00:00:00,300 --> 00:00:05,800\nThis is the harbour, as it was.\n"
        )
        if path.suffix != ".mov":
            write_timeline(timeline(track(clip("talk", 0, 144, movie, rate=24))), path.absolute(), Quiet())

    def script(self, path):
        path.write_text("This is the harbour, as it was.")

    def film(self, path):
        self.timeline(path if path.suffix else path / "cut.otio")

    def model(self, path):
        shutil.copytree(BUNDLED, path)

    def song(self, path):
        play(0, [(6, 120, 1)], 0).write(path)

    def recording(self, path):
        with wave.open(str(path), "wb") as file:
            file.setparams((2, 2, 16_000, 0, "NONE", ""))
            channels = [speech(_TALK_S, 6)[0] * gain for gain in (1, 0.5)]
            file.writeframes((np.stack(channels, 1) * 32767).astype("<i2").tobytes())

    def camera(self, path):
        """One of three views of one talk. Those in one folder all differ."""
        number = self._cameras[path.absolute().parent] = self._cameras.get(path.absolute().parent, -1) + 1
        if not (made := self._folder / f"camera_{number}.mov").exists():
            make_take(made, 6, 24, place=number, sound=speech(_TALK_S, 6))
        if not path.suffix:
            (path := path / "0001.mov").parent.mkdir()
        shutil.copy2(made, path)

    def event(self, path):
        for name in ("host", "guest", "wide"):
            self.make("camera", path / name)
        self.make("recording", path / "sound/rec.wav")

    def job(self, path):
        path.write_text(yaml.safe_dump({"job": "assemble", "sources": str(self._takes), "shots": 2}))
