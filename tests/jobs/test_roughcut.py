"""The rough cut, on spoken takes with subtitles beside them in place of Whisper."""

import sys
import zipfile
from dataclasses import replace

import opentimelineio as otio
import pytest

from otio_filmgpt import FilmGPTError, Roughcut
from otio_filmgpt.analysis.speech.subtitles import read_cues
from otio_filmgpt.analysis.speech.transcript import Transcript
from otio_filmgpt.analysis.speech.writers import write_sentences
from otio_filmgpt.analysis.text import meaning
from otio_filmgpt.footage import transcripts
from tests.support import fake_resolve_desk
from tests.support.edits import assert_sound_edit, picture_clips, span_s
from tests.support.footage import make_take
from tests.support.voices import needs_voices, talk

pytestmark = needs_voices
installation = fake_resolve_desk.installation

BAKERY = "We opened the bakery in 1984."
OVEN = "The oven came from a ship."
HEAT = "It never goes cold."
FLOUR = "Our flour is milled in town."
PHRASES = [
    *("Take one.", "We opened the", BAKERY, "Um,", OVEN, "Sorry, let me say that again.", OVEN),
    *(HEAT, FLOUR, "That is a wrap."),
]


@pytest.fixture(scope="module")
def interview(tmp_path_factory):
    spoken = talk([*PHRASES[:8], 3, *PHRASES[8:]], pause_s=0.5)
    return spoken.write(tmp_path_factory.mktemp("talk") / "baker.mp4", subtitles=True, rate=12), spoken


def heard(timeline, spoken):
    """The numbers of the phrases that play, in order. None may be cut into."""
    numbers = []
    for clip in (clip for clip in timeline.audio_tracks()[0].find_clips() if clip.enabled):
        start_s, end_s = span_s(clip)
        for number, phrase in enumerate(spoken.utterances):
            if phrase.start_s < end_s and start_s < phrase.end_s:
                assert start_s < phrase.start_s and phrase.end_s < end_s, phrase.text
                numbers.append(number)
    return numbers


def cut_of(phrases, folder, **options):
    """What stays of these phrases, from a sound file."""
    spoken = talk(phrases, pause_s=0.5)
    path = spoken.write(folder / "voice.wav", subtitles=True)
    return heard(Roughcut(sources=[path], **options).run().timeline, spoken)


def test_it_keeps_what_was_said_and_accounts_for_the_rest(interview, filmgpt, tmp_path):
    path, spoken = interview
    output, captions, report = (tmp_path / name for name in ("cut.otio", "cut.srt", "cut.html"))
    printed = filmgpt("roughcut", path, "-o", output, "--captions", captions, "--report", report).stdout
    timeline = otio.adapters.read_from_file(str(output))
    assert heard(timeline, spoken) == [2, 6, 7, 8]
    assert_sound_edit(clips := picture_clips(timeline))
    assert len(clips) == 3 and all(reason in printed for reason in ("dead air", "retake", "filler"))
    cues = read_cues(captions)
    assert [text for _, text in cues] == [BAKERY, OVEN, HEAT, FLOUR]
    last_at_s = sum(clip.duration().to_seconds() for clip in clips[:2]) - span_s(clips[2])[0]
    assert cues[-1][0][0] == pytest.approx(last_at_s + spoken.utterances[8].start_s, abs=0.1)
    assert "<b>false start</b> We opened the " in report.read_text()


def test_what_it_drops_can_stay_in_place_as_disabled_clips(interview):
    timeline = Roughcut(sources=[interview[0]], keep_rejected=True).run().timeline
    assert heard(timeline, interview[1]) == [2, 6, 7, 8]
    assert_sound_edit(clips := picture_clips(timeline))
    assert sorted(clips, key=span_s) == clips
    reasons = [clip.markers[0].name for clip in clips if not clip.enabled]
    assert reasons == ["slate", "false start", "filler", "retake", "aside", "slate"]


@pytest.mark.parametrize(
    ("phrases", "kept"),
    [
        (["The first room is painted blue.", "The second room is painted blue."], [0, 1]),
        (["You went to Paris?", "You went to Paris.", "No.", "No."], [0, 1, 2, 3]),
        (["Take two", "eggs and beat them.", "Sorry.", "Then add salt."], [0, 1, 2, 3]),
        (["It cost fifteen pounds a week.", "Sorry.", "It cost fifty pounds a week."], [2]),
        ([OVEN, "The oven came from", FLOUR], [0, 2]),
        ([OVEN, "The oven, uh, came from from a ship."], [0]),
        (
            [
                "We had a long problem",
                "It's about,",
                "about not finding out",
                "we had a long problem",
                "it's about...",
                "about not finding out why.",
            ],
            [3, 4, 5],
        ),
        ([OVEN, HEAT, OVEN, HEAT, FLOUR], [2, 3, 4]),
        ([OVEN, "Thanks.", OVEN, "Thanks."], [2, 3]),
        (["Okay.", "The oven came from", OVEN], [0, 2]),
        (["I'm sorry,", "that number is not valid.", "I'm sorry,", "that number is not valid."], [2, 3]),
        (
            ["Did you really have", "any sort of plan or", "did you really have", "any sort of plan or"],
            [2, 3],
        ),
        (["Then", "the oven went cold."], [0, 1]),
        (["It came from a ship, yes. That is it.", "It came from a ship, yes. Yes, that is it."], [1]),
        (
            ["because of", "of the", "floods that ruined the ceilings.", "Floods that ruined the ceilings."],
            [0, 3],
        ),
    ],
)
def test_it_tells_a_retake_from_what_was_meant(phrases, kept, tmp_path):
    assert cut_of(phrases, tmp_path) == kept


def test_a_word_that_whisper_missed_stays_though_one_that_subtitles_leave_out_is_a_filler(
    tmp_path, monkeypatch
):
    spoken = talk([OVEN, "Yes.", FLOUR], pause_s=0.5)
    path, (first, missed, last) = spoken.write(tmp_path / "voice.wav"), spoken.utterances
    found = Transcript((first, replace(missed, words=()), last), "en")
    monkeypatch.setattr(transcripts, "_from_whisper", lambda files, *_: dict.fromkeys(files, (found, 1.0)))
    assert heard(Roughcut(sources=[path]).run().timeline, spoken) == [0, 1, 2]
    write_sentences([first, last], path.with_suffix(".srt"))
    assert heard(Roughcut(sources=[path]).run().timeline, spoken) == [0, 2]


def test_a_pick_up_in_a_later_file_takes_its_place(tmp_path):
    talk([BAKERY, OVEN, FLOUR, HEAT]).write(tmp_path / "1.wav", subtitles=True)
    talk([OVEN, FLOUR]).write(tmp_path / "2.wav", subtitles=True)
    clips = Roughcut(sources=[tmp_path]).run().timeline.audio_tracks()[0].find_clips()
    said = [(clip.name, clip.metadata["filmgpt"]["says"].strip('"')) for clip in clips]
    assert said == [("1.wav", BAKERY), ("2.wav", f"{OVEN} {FLOUR}"), ("1.wav", HEAT)]


def test_a_query_or_a_duration_keeps_sentences_that_stand_alone(interview):
    path, spoken = interview
    assert heard(Roughcut(sources=[path], query="ovens", exact_words=True).run().timeline, spoken) == [6, 7]
    assert heard(Roughcut(sources=[path], query="cold", exact_words=True).run().timeline, spoken) == [6, 7]
    for seconds in (3.5, 5, 7, 9):
        timeline = Roughcut(sources=[path], duration=seconds).run().timeline
        kept = heard(timeline, spoken)
        assert seconds - 3 < timeline.duration().to_seconds() <= seconds
        assert set(kept) <= {2, 6, 7, 8} and (6 in kept or 7 not in kept)


def test_a_query_that_finds_a_question_keeps_its_answer(tmp_path):
    phrases = [BAKERY, "What about supplies?", OVEN, FLOUR, "Who helps you?", "My sister does."]
    assert cut_of(phrases, tmp_path, query="supply", exact_words=True) == [1, 2, 3]


def test_a_query_finds_its_meaning_in_other_words(tmp_path, monkeypatch):
    phrases = [OVEN, "Our budget was only two thousand pounds.", "Foxes come to the yard at night."]
    with monkeypatch.context() as patch, pytest.raises(FilmGPTError, match=r"\[speech\].*exact-words"):
        meaning._encoder.cache_clear()
        patch.setitem(sys.modules, "huggingface_hub", None)
        cut_of(phrases, tmp_path, query="money")
    try:
        meaning.nearness([OVEN], OVEN)
    except FilmGPTError as error:
        pytest.skip(str(error))
    assert cut_of(phrases, tmp_path, query="money") == [1]
    assert cut_of(phrases, tmp_path, query="wild animals") == [2]
    with pytest.raises(FilmGPTError, match="nobody says"):
        cut_of(phrases, tmp_path, query="tennis")


SCRIPT = ["Our flour’s milled in town.", "We opened the bakery in nineteen eighty-four.", OVEN]  # noqa: RUF001


def test_a_script_sets_the_order_and_other_takes_lie_above(interview, tmp_path):
    (script := tmp_path / "script.txt").write_text("\n".join([*SCRIPT, "My sister keeps the books."]))
    result = Roughcut(sources=[interview[0]], script=script).run()
    assert heard(result.timeline, interview[1]) == [8, 2, 6]
    assert result.warnings == ['never said: "My sister keeps the books."']
    chosen, above = (track.find_clips() for track in result.timeline.video_tracks())
    (other,) = above
    assert not other.enabled and other.range_in_parent().start_time == chosen[2].range_in_parent().start_time
    assert span_s(other)[0] == pytest.approx(interview[1].utterances[4].start_s, abs=0.3)


def test_an_edited_transcript_gets_the_very_rows_that_were_left_in_it(tmp_path):
    rows = [
        "we had the oven from a ship",
        "um, yes. Yes.",
        "It was, it was very cheap.",
        "we had the ovens from a ship",
    ]
    phrases = [rows[0], 2, rows[1], 2, "It was,", "it was very cheap.", 2, rows[3]]
    (script := tmp_path / "script.txt").write_text("\n".join([rows[1], rows[0], rows[2]]))
    assert cut_of(phrases, tmp_path, script=script) == [1, 0, 2, 3]


def test_lines_that_were_said_in_one_breath_stay_together_and_a_short_one_needs_no_neighbour(tmp_path):
    (script := tmp_path / "script.txt").write_text(f"Hello.\nMy sister keeps the books.\n{OVEN} {FLOUR}")
    assert cut_of([OVEN, 0, FLOUR, HEAT, "Hello.", BAKERY, OVEN], tmp_path, script=script) == [3, 0, 1]


def test_a_short_line_is_not_taken_from_its_false_start(tmp_path):
    (script := tmp_path / "script.txt").write_text(f"{OVEN}\nYes, go for it mate!")
    assert cut_of([OVEN, "Yes, go for it", "Yes, go for it mate."], tmp_path, script=script) == [0, 2]


def test_a_clause_can_be_deleted_from_a_line(tmp_path):
    phrases = [
        "We opened the bakery,",
        "which had been a chapel and then a garage,",
        "in the spring of that year.",
    ]
    (script := tmp_path / "script.txt").write_text("We opened the bakery in the spring of that year.")
    assert cut_of(phrases, tmp_path, script=script) == [0, 2]


def test_a_cut_into_running_speech_finds_the_dip_and_says_so(tmp_path):
    spoken = talk([FLOUR, 0.03, OVEN], echo=0.05)
    path, (first, second) = spoken.write(tmp_path / "voice.wav"), spoken.utterances
    # These subtitles change a fifth of a second late, as Whisper's times may.
    late = [replace(first, end_s=first.end_s + 0.2), replace(second, start_s=first.end_s + 0.2)]
    write_sentences(late, path.with_suffix(".srt"))
    (script := tmp_path / "script.txt").write_text(OVEN)
    result = Roughcut(sources=[path], script=script).run()
    (clip,) = result.timeline.audio_tracks()[0].find_clips()
    assert span_s(clip)[0] == pytest.approx(second.start_s, abs=0.07)
    assert "made no pause" in result.warnings[0]


def _word(path, rows):
    runs = [f"<w:r><w:t>{row[:9]}</w:t></w:r><w:r><w:t>{row[9:]}</w:t></w:r>" for row in rows]
    runs.insert(1, f"<w:r><w:rPr><w:strike/></w:rPr><w:t>{HEAT}</w:t></w:r>")
    body = "".join(f"<w:p>{run}</w:p>" for run in runs)
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(
            "word/document.xml", f'<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>'
        )


SCREENPLAY = f"""INT. BAKERY - DAY

Ann kneads, and does not look up.

          ANN
     (proudly)
     {SCRIPT[0]} We opened the
     bakery in nineteen eighty-four.

She points.

          ANN (CONT'D)
     {OVEN}

CUT TO:
"""


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *(("notepad.txt", "\r\n".join(SCRIPT).encode(code)) for code in ("utf-8-sig", "utf-16", "cp1252")),
        ("prose.txt", " ".join(SCRIPT).encode()),
        ("named.txt", "".join(f"Ann: {line}\n" for line in SCRIPT).encode()),
        ("screenplay.fountain", SCREENPLAY.encode()),
        (
            "wordpad.rtf",
            ("{\\rtf1\\ansi " + "\\par ".join(SCRIPT) + "}").encode("cp1252").replace(b"\x92", b"\\'92"),
        ),
        ("word.docx", None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_script_reads_the_same_however_it_was_saved(name, content, interview, tmp_path):
    script = tmp_path / name
    script.write_bytes(content) if content else _word(script, SCRIPT)
    result = Roughcut(sources=[interview[0]], script=script).run()
    assert heard(result.timeline, interview[1]) == [8, 2, 6] and not result.warnings


def test_what_cannot_be_cut_is_refused_with_its_cause(interview, filmgpt, tmp_path):
    def refusal(*arguments):
        return filmgpt("roughcut", *arguments, "-o", tmp_path / "cut.otio", status=1).stderr

    path, script = interview[0], tmp_path / "script.txt"
    assert "holds no speech" in refusal(make_take(tmp_path / "room.mp4", 2, sound=1))
    script.write_text("Penguins huddle together through the winter.\nThey take turns on the outside.")
    assert "script for other footage" in refusal(path, "--script", script)
    assert "Save it as .docx or plain text" in refusal(
        path, "--script", script.rename(tmp_path / "script.pdf")
    )
    assert "nobody says" in refusal(path, "--query", "penguins", "--exact-words")
    assert "no whole sentence fits" in refusal(path, "--duration", 1)
    assert "own transcript" in refusal(path, "--captions", path.with_suffix(".srt"))


def test_a_job_file_runs_again_when_a_transcript_is_mended(filmgpt, tmp_path):
    talk([BAKERY]).write(tmp_path / "voice.wav", subtitles=True)
    (job := tmp_path / "cut.filmgpt").write_text(
        "job: roughcut\nsources: voice.wav\noutput: cut.otio\ncaptions: cut.vtt"
    )
    filmgpt("run", job)
    (subtitles := tmp_path / "voice.srt").write_text(subtitles.read_text().replace("bakery", "brewery"))
    filmgpt("run", job)
    assert "brewery" in (tmp_path / "cut.vtt").read_text()


def test_it_is_in_resolves_menu(interview, tmp_path, installation):
    path, spoken = interview
    app, _ = fake_resolve_desk.project_with([path], "free 19", fps=24)
    app.pool.current = app.pool.root
    (script := tmp_path / "script.txt").write_text(f"{FLOUR}\n{OVEN}")
    installation.settings.write_text(f"[Rough Cut]\nscript = {script}\n")
    (timeline,) = fake_resolve_desk.choose(app, installation, "Rough Cut").project.timelines
    starts_s = [row[1] / 12 for row in fake_resolve_desk.rows(timeline)]
    assert starts_s == pytest.approx([spoken.utterances[n].start_s - 0.2 for n in (8, 6)], abs=0.2)


def test_the_picture_jobs_point_to_it_when_the_footage_is_talk(interview, filmgpt, tmp_path):
    quiet = make_take(tmp_path / "room.mp4", 3, sound=1)
    for job in (["trim"], ["assemble", "--shots", 1]):
        assert "filmgpt roughcut" in filmgpt(*job, interview[0], "-o", tmp_path / "talk.otio").stderr
        assert "roughcut" not in filmgpt(*job, quiet, "-o", tmp_path / "room.otio").stderr
