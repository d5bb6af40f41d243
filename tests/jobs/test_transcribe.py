"""`filmgpt transcribe`. The tests of Whisper fetch its tiny model, and skip where they cannot."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from otio_filmgpt import FilmGPTError, Multicam, Transcribe
from otio_filmgpt.analysis.speech import model, recognition
from otio_filmgpt.analysis.speech.mel import log_mel
from otio_filmgpt.analysis.speech.subtitles import read_cues
from otio_filmgpt.analysis.speech.transcript import Word
from tests.support.multicam_events import items
from tests.support.voices import RATE_HZ, Talk, in_room, needs_voices, say, talk

pytestmark = needs_voices
LINE, OTHER = "Thank you very much for coming.", "This is the end of the story."
LONG = "We opened in the spring with a borrowed oven, and by the autumn there was a queue around the corner."


@pytest.fixture(scope="module")
def tiny():
    pytest.importorskip("ctranslate2")
    hub = pytest.importorskip("huggingface_hub")
    try:
        files = [hub.hf_hub_download("openai/whisper-tiny", file) for file in model.FILES]
    except Exception as error:
        pytest.skip(f"Whisper cannot be fetched: {error}")
    return str(Path(files[0]).parent)


def bare(text):
    return "".join(sign for sign in text.lower() if sign.isalpha())


def test_retakes_far_into_a_recording_each_have_their_words_and_are_heard_once(tiny, tmp_path, monkeypatch):
    said = talk([40, LINE, LINE, LINE, 5, OTHER])
    job = Transcribe(sources=[said.write(tmp_path / "a.wav")], speech_model=tiny, output=tmp_path / "a.json")
    (transcript,) = job.run().values()
    assert [bare(each.text) for each in transcript.utterances] == [
        bare(each.text) for each in said.utterances
    ]
    for heard, true in zip(transcript.words, said.transcript.words, strict=True):
        assert heard.start_s == pytest.approx(true.start_s, abs=0.45)
    (written,) = json.loads(job.output.read_bytes())
    assert written["language"] == "en" and len(written["sentences"]) == 4
    monkeypatch.delattr(recognition, "Listener")
    moved = (tmp_path / "a.wav").rename(tmp_path / "b.wav")
    assert Transcribe(sources=[moved], speech_model=tiny).run() == {moved: transcript}


def test_a_retake_that_whisper_wrote_once_is_heard_again(tiny, tmp_path, monkeypatch):
    from otio_filmgpt.analysis.speech.whisper import Whisper

    said, hear = talk([LINE, LINE]), Whisper.words

    def stretching(self, states, seconds, language, untidy):
        monkeypatch.setattr(Whisper, "words", hear)
        edges_s = [0.2, 0.5, 0.8, 1.1, 1.4, seconds - 0.8, seconds - 0.3]
        return list(map(Word, LINE.split(), edges_s, edges_s[1:]))

    monkeypatch.setattr(Whisper, "words", stretching)
    (transcript,) = Transcribe(sources=[said.write(tmp_path / "a.wav")], speech_model=tiny).run().values()
    assert [len(each.words) for each in transcript.utterances] == [pytest.approx(6, abs=1), 6]


def test_another_language_is_detected_and_an_unknown_one_is_refused(tiny, tmp_path, filmgpt):
    path = talk(["Guten Morgen, meine Damen und Herren.", "Das Wetter ist heute sehr schön."], "de").write(
        tmp_path / "a.wav"
    )
    (transcript,) = Transcribe(sources=[path], speech_model=tiny).run().values()
    assert transcript.language == "de" and "und" in [word.text for word in transcript.words]
    refused = filmgpt("transcribe", path, "--speech-model", tiny, "--language", "German", status=1)
    assert "no language german" in refused.stderr and " de " in refused.stderr


def test_the_spectrum_is_the_one_that_whisper_learned_on():
    extractor = pytest.importorskip("transformers").WhisperFeatureExtractor
    for bands in (80, 128):
        (theirs,) = extractor(feature_size=bands)(say(LINE), sampling_rate=RATE_HZ)["input_features"]
        assert np.abs(log_mel(say(LINE), bands) - theirs).max() < 1e-3


def test_music_and_an_empty_room_hold_no_words(shared_data, tmp_path, filmgpt):
    room = Talk(in_room(np.zeros(5 * RATE_HZ), 0), ()).write(tmp_path / "room.wav")
    result = filmgpt("transcribe", room, shared_data / "music" / "hungarian_dance.ogg", status=1)
    assert "no speech was heard" in result.stderr


def test_each_recording_gets_its_own_subtitles_and_an_edited_script_is_kept(tmp_path, filmgpt):
    (folder := tmp_path / "day").mkdir()
    talk([LONG]).write(folder / "a.mp4", subtitles=True, rate=5)
    talk([OTHER]).write(folder / "b.wav", subtitles=True)
    Talk(in_room(np.zeros(RATE_HZ)), ()).write(folder / "room.wav")
    assert "room.wav" in filmgpt("transcribe", folder, "-o", tmp_path / "out.vtt").stderr
    captions = [text for _, text in read_cues(tmp_path / "out.a.vtt")]
    assert " ".join(captions).split() == LONG.split() and captions[0].endswith("oven,")
    assert max(len(line) for text in captions for line in text.splitlines()) <= 42
    assert [text for _, text in read_cues(tmp_path / "out.b.vtt")] == [OTHER]

    (script := tmp_path / "script.txt").write_text("my edit")
    kept = filmgpt("transcribe", folder, "-o", script).stderr.rpartition("kept as ")[2].strip()
    assert (
        script.read_text() == f"# a.mp4\n{LONG}\n\n# b.wav\n{OTHER}\n" == filmgpt("transcribe", folder).stdout
    )
    assert Path(kept).read_text() == "my edit"
    assert (
        "one of the inputs"
        in filmgpt("transcribe", folder / "b.wav", "-o", folder / "b.srt", status=1).stderr
    )
    assert ".txt, .srt" in filmgpt("transcribe", folder, "-o", tmp_path / "out.doc", status=1).stderr


def test_a_missing_extra_or_a_wrong_model_is_named(tmp_path, filmgpt, monkeypatch):
    path = talk([OTHER]).write(tmp_path / "a.wav")
    monkeypatch.setattr("otio_filmgpt.analysis.pretrained.find_spec", lambda name: None)
    assert 'pip install ".[speech]"' in filmgpt("transcribe", path, status=1).stderr
    monkeypatch.undo()
    pytest.importorskip("ctranslate2")
    assert "neither a folder" in filmgpt("transcribe", path, "--speech-model", "base", status=1).stderr
    assert "it has no config.json" in filmgpt("transcribe", path, "--speech-model", tmp_path, status=1).stderr


def test_a_job_file_cannot_choose_a_download(tmp_path, filmgpt, monkeypatch):
    monkeypatch.setattr(model.Pretrained, "_convert", lambda *_: pytest.fail("it began to download"))
    talk([OTHER]).write(tmp_path / "a.wav")
    job = tmp_path / "cut.filmgpt"
    job.write_text("job: roughcut\nsources: a.wav\noutput: cut.otio\nspeech-model: openai/whisper-base\n")
    assert "cannot start a download" in filmgpt("run", job, status=1).output


def test_the_cache_command_removes_words_and_models(tiny, tmp_path, filmgpt, monkeypatch, cache):
    Transcribe(sources=[talk([LINE]).write(tmp_path / "a.wav")], speech_model=tiny).run()
    monkeypatch.setenv("FILMGPT_CACHE", str(copy := tmp_path / "cache"))
    for kind in ("words", "speech-models"):
        shutil.copytree(cache / kind, copy / kind)
    filmgpt("cache", "--clear")
    assert not list(copy.glob("*/*"))


def test_multicam_listens_only_if_asked_and_cuts_as_with_the_subtitles_that_it_would_write(tiny, tmp_path):
    said = talk([LINE, OTHER, LINE, OTHER])
    cameras = [said.write(tmp_path / f"{place}.mp4", place=place) for place in (1, 2)]

    def starts_s(**options):
        job = Multicam(cameras=cameras, sync="start", wide="none", max_shot=3, reactions="natural", **options)
        return [item.start_s for item in items(job.run().timeline.tracks[0])]

    starts_s(speech_model="/nowhere")
    with pytest.raises(FilmGPTError, match="nowhere"):
        starts_s(speech_model="/nowhere", transcribe=True)
    heard = starts_s(speech_model=tiny, transcribe=True)
    Transcribe(sources=cameras[:1], speech_model=tiny, output=tmp_path / "1.srt").run()
    assert starts_s(speech_model="/nowhere", transcribe=True) == pytest.approx(heard, abs=0.2)
