"""Subtitles beside a recording stand in for Whisper."""

import pytest

from otio_filmgpt.analysis.speech.writers import write_sentences
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.transcripts import SpeechOptions, transcripts
from otio_filmgpt.timeline.recordings import recordings
from tests.support.voices import needs_voices, talk

pytestmark = needs_voices
LINES = ["We opened in spring,", "with a borrowed oven.", "Zoë & I ran the café."]


def heard(folder):
    files = [recording.file for recording in recordings([folder], None, Reporter())]
    return list(transcripts(files, SpeechOptions(), Reporter()).values())


@pytest.mark.parametrize(("name", "beside"), [("a.wav", "a.srt"), ("a.mp4", "a.vtt")])
def test_the_words_are_the_subtitles_and_the_edges_are_the_voice(tmp_path, name, beside):
    said = talk(LINES)
    said.write(tmp_path / name)
    write_sentences(said.transcript.sentences(), tmp_path / beside)
    (transcript,) = heard(tmp_path)
    assert [each.text for each in transcript.utterances] == LINES
    for found, true in zip(transcript.utterances, said.utterances, strict=True):
        assert -0.15 < found.start_s - true.start_s < 0.02
        assert -0.02 < found.end_s - true.end_s < 0.25
    assert [each.text for each in transcript.sentences()] == [" ".join(LINES[:2]), LINES[2]]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_subtitles_as_windows_saves_them(tmp_path, encoding):
    talk(LINES).write(tmp_path / "a.wav", subtitles=True)
    clean, path = heard(tmp_path), tmp_path / "a.srt"
    styled = path.read_text("utf-8").replace("We opened", "[music] <i>We opened</i>")
    path.write_text(styled, encoding, newline="\r\n")
    if encoding == "cp1252":
        with pytest.raises(FilmGPTError, match=r"a\.srt is not UTF-8"):
            heard(tmp_path)
    else:
        assert heard(tmp_path) == clean


def test_subtitles_on_a_timeline_that_starts_at_an_hour(tmp_path):
    talk(LINES).write(tmp_path / "a.wav", subtitles=True)
    clean, path = heard(tmp_path), tmp_path / "a.srt"
    path.write_text(path.read_text("utf-8").replace("00:00:", "01:00:"), "utf-8")
    assert [each.text for each in heard(tmp_path)[0].utterances] == [
        each.text for each in clean[0].utterances
    ]


@pytest.mark.parametrize(("script", "cause"), [([2], "nobody speaks"), ([0, LINES[0]], "more text")])
def test_a_flight_log_is_not_speech(tmp_path, filmgpt, script, cause):
    path = talk(script).write(tmp_path / "a.wav")
    cue = "{0}\n00:00:00,{0}00 --> 00:00:00,{0}99\nFrameCnt: {0}, DiffTime: 33ms [iso: 100]\n\n"
    (tmp_path / "a.srt").write_text("".join(map(cue.format, range(1, 10))))
    result = filmgpt("transcribe", path, "--speech-model", "none", status=1)
    assert cause in result.stderr and "FrameCnt" not in result.output
