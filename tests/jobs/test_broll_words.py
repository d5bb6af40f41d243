"""B-roll with no brief, and `search --spoken`. Subtitles stand in for Whisper."""

import json
import shutil

import pytest

from otio_filmgpt import Broll, FilmGPTError, Search
from otio_filmgpt.analysis.speech.transcript import Word
from otio_filmgpt.analysis.text.subjects import phrases
from tests.jobs.test_broll import cutaways
from tests.support import text_models
from tests.support.multicam_events import film
from tests.support.timelines import Quiet, clip, saved, timeline, track
from tests.support.voices import needs_voices, talk

text_model, pytestmark = text_models.text_model, needs_voices
SCRIPT = ["We have lived here for years.", "My father worked at the", 0, "harbour until he was sixty."]
SCRIPT += ["He never liked it much.", 2.0, "It paid the bills, though.", "On Sundays we went up to the", 0]
SCRIPT += ["castle with our sandwiches.", "Those were good days for us."]


@pytest.fixture(scope="module")
def spoken(tmp_path_factory):
    made = talk(SCRIPT)
    return made.write(tmp_path_factory.mktemp("talk") / "talk.mp4", True, rate=5, place=6), made.utterances


@pytest.fixture
def broll(rushes, text_model):
    def run(aroll, sources=(rushes,), **options):
        job = Broll(aroll=aroll, sources=list(sources), text_model=str(text_model), rate=25, **options)
        return job.run(Quiet())

    return run


def edited(path, tmp_path, *spans_s):
    clips = [clip("talk", round(25 * a), round(25 * (b - a)), path) for a, b in spans_s]
    made = timeline(track(*clips), track(*(each.deepcopy() for each in clips), kind="Audio"))
    return saved(made, tmp_path / "aroll.otio")


def test_a_picture_starts_on_its_word_and_ends_with_the_thought(spoken, broll):
    path, said = spoken
    result = broll(path)
    shots = cutaways(result.timeline)
    assert [place for place, *_ in shots] == [0, 2] and not result.warnings
    for (_, start, end), thought in zip(shots, (said[2], said[6]), strict=True):
        assert abs(start / 25 - thought.start_s) < 0.4 and 0 <= end / 25 - thought.end_s < 0.6


def test_words_are_found_on_a_timeline_s_clock_and_its_joins_are_hidden(spoken, broll, tmp_path):
    path, said = spoken
    spans_s = [(said[4].start_s - 0.2, said[7].end_s + 0.2), (0, said[0].end_s + 0.2)]
    result = broll(edited(path, tmp_path, *spans_s))
    shots, join = cutaways(result.timeline), round(25 * (spans_s[0][1] - spans_s[0][0]))
    assert shots[0][0] == 2 and abs(shots[0][1] / 25 - said[6].start_s + spans_s[0][0]) < 0.4
    assert any(start <= join <= end for _, start, end in shots)
    named = {each.metadata["filmgpt"].get("visual") for each in result.timeline.tracks[-1].find_clips()}
    assert "the harbour" not in named  # those words were cut out


@pytest.mark.parametrize(
    ("sentence", "things"),
    [
        ("We gave up and grew white flowers instead.", ["white flowers"]),
        ("A rabbit moved in, and we scan brains.", ["A rabbit", "brains"]),
        ("My father left three rodents on a striped rug.", ["three rodents", "a striped rug"]),
        ("Big cities change, and I am exhausted.", ["Big cities"]),
    ],
)
def test_things_are_told_from_verbs_and_relations(sentence, things):
    words = [Word(text, at_s, at_s + 1) for at_s, text in enumerate(sentence.split())]
    assert [phrase.text for phrase in phrases(words, "en") if phrase.is_thing] == things


def test_ranges_and_cover_limit_the_mentions(spoken, broll):
    path, said = spoken
    start_s, end_s = round(said[5].start_s), round(said[7].end_s)
    shots = cutaways(broll(path, over=[f"{start_s}-{end_s}"]).timeline)
    assert (shots[0][1], shots[-1][2]) == (25 * start_s, 25 * end_s)
    assert any(place == 2 and abs(start / 25 - said[6].start_s) < 0.4 for place, start, _ in shots)
    assert len(cutaways(broll(path, cover=0.15).timeline)) == 1


def test_what_is_missing_is_named(spoken, broll, rushes):
    with pytest.raises(FilmGPTError, match="nobody is heard to speak in the A-roll"):
        broll(rushes / "take_0.mp4")
    with pytest.raises(FilmGPTError, match="clearly shows anything that is said"):
        broll(spoken[0], [rushes / "take_3.mp4"])
    with pytest.raises(FilmGPTError, match="planner: it plans from a brief"):
        broll(spoken[0], planner="http://localhost:1/v1")


def test_search_finds_spoken_words_without_a_text_model(spoken, filmgpt):
    path, said = spoken
    typed = ("search", "--spoken", "--text-model", "/nowhere")
    (row,) = json.loads(filmgpt(*typed, "60", path, "--json").stdout)
    assert row["said"] == "My father worked at the harbour until he was sixty."
    assert abs(row["start"] - said[1].start_s) < 0.2 and abs(row["end"] - said[2].end_s) < 0.3
    assert "with our sandwiches." in filmgpt(*typed, "a Sandwich at the castles", path.parent).stdout
    missed = filmgpt(*typed, "castle moat", path)
    assert not missed.stdout and "nobody is heard to say 'castle moat'" in missed.stderr


def test_a_sentence_across_two_chapters_is_found_in_both(spoken, tmp_path):
    said, sound = spoken[1], talk(SCRIPT).sound
    join_s = round(said[2].start_s)
    first = film(tmp_path / "GH010007.MP4", 0, join_s, sound, rate=5)
    film(tmp_path / "GH020007.MP4", join_s, int(said[-1].end_s), sound, rate=5)
    shutil.copy(spoken[0].with_suffix(".srt"), first.with_suffix(".srt"))
    rows = Search(text="harbour", sources=[tmp_path], spoken=True).run(Quiet())
    assert [row["path"][-12:-4] for row in rows] == ["GH010007", "GH020007"]
    edges_s = [row[edge] for row in rows for edge in ("start", "end")]
    assert edges_s == pytest.approx([said[1].start_s, join_s, 0, said[2].end_s - join_s], abs=0.3)


def test_a_search_of_the_picture_never_listens(spoken, text_model, tmp_path):
    path = shutil.copy(spoken[0], tmp_path)  # with no subtitles, so that only Whisper could hear it
    job = Search(text="harbour", sources=[path], text_model=str(text_model), speech_model="/nowhere")
    assert job.run(Quiet()) == []
