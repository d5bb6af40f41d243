"""`filmgpt train` on multi-camera timelines."""

import shutil

import numpy as np
import opentimelineio as otio
import pytest

from otio_filmgpt import Multicam
from otio_filmgpt.cli.model_commands import Train
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.model.folder import BUNDLED, CONVERSATION, WEIGHTS, Model
from otio_filmgpt.model.talk import Phrase, Talk
from otio_filmgpt.timeline.read import read_timelines
from otio_filmgpt_export.corpus.shows import read_show, style_of
from otio_filmgpt_export.versions import new_version
from tests.support.multicam_events import CLOSE, WIDE, film, items, staged, write_wave
from tests.support.shows import directed, write_show

SECONDS = 30
SCRIPT = [(number % 2, 0.5 + 2.4 * number, 2.5 + 2.4 * number) for number in range(12)]
TALK = Talk([Phrase(*turn) for turn in SCRIPT], SECONDS)


@pytest.fixture(scope="module")
def event(tmp_path_factory):
    folder, stage, rng = tmp_path_factory.mktemp("show"), staged(SECONDS, SCRIPT), np.random.default_rng(0)
    for who, name in ((0, "p0"), (1, "p1"), (None, "wide")):
        framing = WIDE if who is None else CLOSE
        film(
            folder / f"{name}.mp4",
            0,
            SECONDS,
            stage.microphone(rng, who),
            rate=5,
            place=len(name),
            framing=framing,
        )
    return folder


def test_a_model_cuts_in_the_style_of_the_shows_that_it_was_tuned_on(event, tmp_path, monkeypatch):
    # The picture weights play no part here, and tracing their graph takes longer than all the rest.
    monkeypatch.setattr(
        "otio_filmgpt_export.teaching.save_model",
        lambda _, draft, *rest: [shutil.copy(path, draft) for path in BUNDLED.glob("[fm]*")],
    )
    shows = [
        write_show(tmp_path / f"{n}.otio", event, directed(TALK, 0.5, 0, 0.6 + n / 25)) for n in range(4)
    ]
    reporter = Reporter()
    assert "conversation" not in Train(sources=shows[:1], output=tmp_path / "few", steps=1).run(reporter)
    assert any("too few to learn a show's style" in warning for warning in reporter.warnings)

    learned = Train(sources=shows, output=tmp_path / "model", steps=1).run(Reporter())["conversation"]
    assert learned["wide_share"] == pytest.approx(0.5, abs=0.06)
    assert learned["loss_after"] < learned["loss_before"]
    usual, tuned = (
        items(Multicam(cameras=[event], sync="start", rate=25, model=model).run().timeline.tracks[0])
        for model in (None, tmp_path / "model")
    )
    wide_s = [sum(i.end_s - i.start_s for i in shots if i.camera == "wide") for shots in (usual, tuned)]
    assert wide_s[0] < 0.25 * SECONDS and wide_s[1] == pytest.approx(0.5 * SECONDS, abs=0.12 * SECONDS)
    leads_s = [
        np.median([(0.5 - i.start_s + 1.2) % 2.4 - 1.2 for i in shots[1:]]) for shots in (usual, tuned)
    ]
    assert leads_s[0] < 0.4 < leads_s[1]

    # Tuning it again on other material keeps what it learned of talk, and so does the earlier version.
    taught = (tmp_path / "model" / CONVERSATION / WEIGHTS).read_bytes()
    with new_version(tmp_path / "model", Model(tmp_path / "model")) as (_, kept):
        pass
    assert {(folder / CONVERSATION / WEIGHTS).read_bytes() for folder in (kept, tmp_path / "model")} == {
        taught
    }


def test_a_recorders_channels_are_matched_to_cameras_by_the_cut(tmp_path):
    stage, rng = staged(SECONDS, SCRIPT), np.random.default_rng(1)
    for place, name in enumerate(("p0", "p1", "wide")):
        film(tmp_path / f"{name}.mp4", 0, SECONDS, rate=1, place=place)
    recorder = write_wave(tmp_path / "lavs.wav", [stage.microphone(rng, who) for who in (1, 0)])
    path = write_show(tmp_path / "show.otio", tmp_path, directed(TALK, 0.25, 0, 0.2))
    (timeline,) = read_timelines(path, None)
    whole = otio.opentime.TimeRange(duration=otio.opentime.RationalTime(SECONDS, 1))
    clip = otio.schema.Clip("lavs", otio.schema.ExternalReference(recorder.as_uri()), whole)
    timeline.tracks.append(otio.schema.Track("A1", [clip], kind="Audio"))
    style = style_of([read_show(path, timeline, Model(), Reporter())])
    assert (style.wide_share, style.listener_share) == pytest.approx((0.25, 0), abs=0.08)
