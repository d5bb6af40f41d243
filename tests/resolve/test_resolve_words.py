"""Resolve's own transcript in place of Whisper. The speech model is a missing one, so hearing would fail."""

from functools import partial

import pytest

from otio_filmgpt import FilmGPTError, Transcribe
from otio_filmgpt.resolve.pool import Pool
from otio_filmgpt.resolve.words import transcribed
from tests.support import fake_resolve_desk
from tests.support.fake_resolve_desk import choose, direct, project_with, rows
from tests.support.timelines import Quiet
from tests.support.voices import needs_voices, talk

pytestmark, installation = needs_voices, fake_resolve_desk.installation
PHRASES = ["The oven came from", "The oven came from a ship.", "Um,", "It never goes cold."]


@pytest.fixture(scope="module")
def take(tmp_path_factory):
    spoken = talk(PHRASES)
    path = tmp_path_factory.mktemp("talk") / "baker.mov"
    return spoken.write(path, rate=12, timecode="10:00:00:00"), spoken


def transcription(spoken, fps=12, hour=10):
    """It counts the file's twelve frames a second in timecodes at `fps`."""

    def timed(start_s, end_s, text):
        start, end = (
            "{:02}:00:{:02}:{:02}".format(hour, *divmod(int(12 * s), fps)) for s in (start_s, end_s)
        )
        return {"start": start, "end": end, "text": text}

    segments = [
        timed(each.start_s, each.end_s, each.text)
        | {"speaker": None, "words": [timed(word.start_s, word.end_s, word.text) for word in each.words]}
        for each in spoken.utterances
    ]
    return {"language": "en-GB", "segments": [timed(0, 0.5, "(...)"), *segments]}


def heard(app, path, reporter):
    call, job = direct(app), Transcribe(sources=[path], speech_model="missing")
    return job.with_transcripts(partial(transcribed, call, Pool(call), reporter)).run(reporter)[path]


def test_the_menu_cuts_by_it(take, installation):
    path, spoken = take
    app, (clip,) = project_with([path], fps=24)
    clip.transcription, app.editor.answers = transcription(spoken), [{"speech_model": "missing"}]
    (timeline,) = choose(app, installation, "Rough Cut").project.timelines
    starts_s = [row[1] / 12 for row in rows(timeline)]
    assert starts_s == pytest.approx([spoken.utterances[n].start_s - 0.2 for n in (1, 3)], abs=0.2)


@pytest.mark.parametrize("fps", [12, 24])
def test_its_words_are_timed_in_the_file_at_any_clip_rate(take, fps):
    path, spoken = take
    app, (clip,) = project_with([path])
    clip.fps, clip.transcription = float(fps), transcription(spoken, fps)
    found = heard(app, path, Quiet())
    assert [each.text for each in found.utterances] == PHRASES and found.language == "en"
    true_s = [word.start_s for word in spoken.transcript.words]
    assert [word.start_s for word in found.words] == pytest.approx(true_s, abs=0.1)


def test_subtitles_beside_the_file_correct_it(take, tmp_path):
    path = talk(["It never goes cold."]).write(tmp_path / "baker.mov", True, rate=12, timecode="10:00:00:00")
    app, (clip,) = project_with([path])
    clip.transcription = transcription(take[1])
    assert [each.text for each in heard(app, path, Quiet()).utterances] == ["It never goes cold."]


@pytest.mark.parametrize(
    ("edition", "answer", "warning"),
    [
        ("free 19", transcription, None),
        ("studio 21", lambda _: None, None),
        ("studio 21", lambda _: {"segments": []}, None),
        ("studio 21", lambda _: object(), None),
        ("studio 21", lambda _: "The oven came from...", "no known form"),
        ("studio 21", lambda _: {"segments": [{"start": 0.5, "end": 2.0, "text": "The"}]}, "no known form"),
        ("studio 21", lambda _: {"segments": [{"start": "1", "end": "2", "text": "The"}]}, "not a timecode"),
        ("studio 21", partial(transcription, hour=1), "outside the clip"),
    ],
)
def test_whisper_is_turned_to_when_there_is_none_or_it_makes_no_sense(take, edition, answer, warning):
    path, spoken = take
    (app, (clip,)), reporter = project_with([path], edition), Quiet()
    clip.transcription = answer(spoken)
    with pytest.raises(FilmGPTError, match=r"speech-model|hearing words needs"):
        heard(app, path, reporter)
    assert [warning in each for each in reporter.warnings] == [True] * bool(warning)
