"""Timeline files as editors and people save them, and as they should never be."""

import zipfile
from fractions import Fraction

import opentimelineio as otio
import pytest

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.model.folder import Model
from otio_filmgpt.timeline import limits
from otio_filmgpt.timeline.context import read_context
from otio_filmgpt.timeline.from_otio import view
from otio_filmgpt.timeline.rate import timeline_rate
from otio_filmgpt.timeline.read import read_timeline
from tests.support.footage import NTSC
from tests.support.timelines import Quiet, clip, saved, shown, span, timeline, track

EDL = """TITLE: Day one
FCM: NON-DROP FRAME

001  BL       V     C        00:00:00:00 00:00:00:00 10:00:00:00 10:00:00:00
001  A001     V     D    005 01:00:00:00 01:00:01:00 10:00:00:00 10:00:01:00
* TO CLIP NAME: café.mov
002  A002     V     C        02:00:00:10 02:00:01:10 10:00:01:05 10:00:02:05
002  A002     A     C        02:00:00:10 02:00:01:10 10:00:01:05 10:00:02:05
* FROM CLIP NAME: b.mov
* FROM CLIP: /card/b.mov
003  A002     V     C        02:00:01:10 02:00:01:10 10:00:02:05 10:00:02:05
003  A003     V     D    010 00:00:04:00 00:00:06:00 10:00:02:05 10:00:03:05
M2   A003       050.0                00:00:04:00
* FROM CLIP NAME: b.mov
* FROM CLIP: /card/b.mov
* TO CLIP NAME: c.mov
* TO CLIP: /card/c.mov
"""


def read_text(path, text, rate=None):
    path.write_bytes(text.encode())
    return read_timeline(path, rate)


@pytest.mark.parametrize(
    "text",
    [
        EDL,
        "\ufeff" + EDL.replace("\n", "\r\n") + "\x1a",
        EDL.replace("     ", "\t"),
        "* From Resolve\n" + EDL,
    ],
    ids=["clean", "windows", "tabs", "comment first"],
)
def test_an_edl_with_fades_dissolves_sound_and_speed(tmp_path, text):
    made = read_text(tmp_path / "CUT.EDL", text, Fraction(25))
    assert (made.name, made.global_start_time.value) == ("Day one", 900_000)
    assert shown(made, tmp_path) == [
        ("café.mov", 0, 25, 90_000),
        (None, 25, 5, 0),
        ("b.mov", 30, 25, 180_010),
        ("c.mov", 55, 25, 100),
    ]
    last = view(made, tmp_path)[-1]
    assert (last.speed, last.clip.media_reference.target_url) == (2, "/card/c.mov")
    assert made.audio_tracks()[0].find_clips()[0].range_in_parent().start_time.value == 30


def test_an_fcm_line_makes_timecodes_with_colons_drop_frame(tmp_path):
    text = "FCM: DROP FRAME\n001 AX V C 00:00:59:20 00:01:00:10 01:00:00:00 01:00:00:18\n"
    made = read_text(tmp_path / "cut.edl", text)
    assert timeline_rate(made) == NTSC
    assert (made.global_start_time.value, shown(made, tmp_path, NTSC)) == (107_892, [("AX", 0, 18, 1790)])


@pytest.mark.parametrize(
    ("text", "rate", "cause"),
    [
        (EDL, None, "does not say its frame rate"),
        (EDL, 10, "line 7: at 10 fps, there is no timecode 02:00:00:10"),
        ("001 AX V C 00:00:00:20 00:00:01:05 00:00:00:00 00:00:00:10", 24, "source lasts 9 frames"),
        ("001 AX V C 00:00:01:05 00:00:00:00 00:00:00:10", 25, "line 1 is not an event"),
    ],
)
def test_an_edl_is_not_guessed_at(tmp_path, text, rate, cause):
    with pytest.raises(FilmGPTError, match=cause):
        read_text(tmp_path / "cut.edl", text, rate and Fraction(rate))


def xml_clip(start, end, first, body):
    times = f"<start>{start}</start><end>{end}</end><in>{first}</in>"
    return f"<clipitem><name>c{start}</name>{times}{body}</clipitem>"


def xml_sequence(name, *clips):
    tracks = f"<media><video><track>{''.join(clips)}</track></video></media>"
    return f'<sequence id="{name}"><name>{name}</name><rate><timebase>25</timebase></rate>{tracks}</sequence>'


def xmeml(*sequences):
    return f"<xmeml><project><children>{''.join(sequences)}</children></project></xmeml>"


FILE = '<file id="f"><name>a.mov</name><duration>500</duration></file>'


def test_xml_nested_sequences_and_disabled_clips(tmp_path):
    inner = xml_sequence("inner", xml_clip(0, 40, 100, FILE))
    outer = xml_sequence(
        "outer",
        xml_clip(0, 10, 5, '<sequence id="inner"/>'),
        xml_clip(10, 20, 0, '<file id="f"/><enabled>FALSE</enabled>'),
        xml_clip(20, 30, 7, '<file id="f"/>'),
    )
    made = read_text(tmp_path / "cut.xml", "\ufeff" + xmeml(outer, inner))
    assert shown(made, tmp_path) == [("c0", 0, 10, 105), (None, 10, 10, 0), ("c20", 20, 10, 7)]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda item: item,
        lambda item: track(item),
        lambda item: otio.schema.Stack("", [item]),
        lambda item: otio.schema.SerializableCollection("", [otio.schema.SerializableCollection("", [item])]),
        lambda item: otio.schema.SerializableCollection("", [timeline(track(item))]),
    ],
)
def test_whatever_is_at_the_top_becomes_a_timeline(tmp_path, wrap):
    made = read_timeline(saved(wrap(clip("a", 3, 10)), tmp_path / "in.otio"), None)
    assert (shown(made, tmp_path), timeline_rate(made)) == ([("a", 0, 10, 3)], 25)


@pytest.mark.parametrize(
    "spell",
    [
        str,
        lambda path: path.as_uri(),
        lambda path: f"file://{path}",
        lambda path: path.as_uri().replace("file://", "file://localhost"),
        lambda path: f"card 1/{path.name}",
        lambda path: f"card 1\\{path.name}",
        lambda path: path.as_uri().split("/", len(path.parts))[-1],
    ],
    ids=["bare", "escaped", "unescaped", "localhost", "relative", "windows", "escaped relative"],
)
def test_every_spelling_of_an_awkward_name_finds_its_file(tmp_path, spell):
    path = tmp_path / "card 1" / "é #2 & 100%25?.mov"
    path.parent.mkdir()
    path.touch()
    made = read_timeline(saved(clip("a", 0, 10, spell(path)), tmp_path / "in.otio"), None)
    assert view(made, tmp_path / "elsewhere")[0].path == path


@pytest.mark.parametrize("prefix", ["https://media.invalid", "file://media.invalid", "file://", "D:"])
def test_a_url_on_another_host_or_drive_is_offline(tmp_path, prefix):
    (path := tmp_path / "a.mov").touch()
    url = f"{prefix}/{path}" if prefix == "file://" else f"{prefix}{path}"
    assert view(timeline(track(clip("a", 0, 10, url))), tmp_path)[0].path is None


def doubling_xml():
    def twice(name):
        return [xml_clip(at, at + 1, 0, f'<sequence id="{name}"/>') for at in (0, 1)]

    return xmeml(*(xml_sequence(f"s{n}", *twice(f"s{n + 1}")) for n in range(30)))


ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
TWO = otio.schema.SerializableCollection("", [timeline(), timeline()]).to_json_string()


def holding(schema, fields):
    """Each @ is an object."""
    return f'{{"OTIO_SCHEMA": "{schema}", {fields}}}'.replace("@", '{"OTIO_SCHEMA": "MissingReference.1"}')


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("deep.otio", '{"a": "]]]\\"", "b":' + "[" * 500_000, "nested deeper"),
        ("many.otio", '"Gap.1"' * 50_001, "50,000 clips"),
        ("tall.otio", timeline(*(track() for _ in range(501))).to_json_string(), "500 tracks"),
        ("null.otio", '{"OTIO_SCHEMA": "Timeline.1", "tracks": null}', "null for its tracks"),
        (
            "old.otio",
            holding("Clip.1", '"media_references": {"DEFAULT_MEDIA": @}'),
            "such a media_references",
        ),
        ("listed.otio", holding("Clip.1", '"media_reference": [@]'), "such a media_reference"),
        ("twice.otio", holding("Clip.1", '"media_reference": @, "media_reference": @'), "twice"),
        ("time.otio", holding("RationalTime.1", '"rate": 1, "value": 1, "note": @'), "such a note"),
        ("marked.otio", holding("Marker.1", '"marked_range": @'), "such a marked_range"),
        ("two.otio", TWO, "holds 2 timelines"),
        ("empty.otio", "", "damaged"),
        ("newer.otio", '{"OTIO_SCHEMA": "Timeline.99"}', "version"),
        ("marker.otio", otio.schema.Marker().to_json_string(), "no timeline"),
        ("deep.xml", "<a>" * 500_000, "nested deeper"),
        ("loop.xml", xmeml(xml_sequence("a", xml_clip(0, 1, 0, '<sequence id="a"/>'))), "no timeline"),
        ("doubling.xml", doubling_xml(), "50,000 clips"),
        ("entities.xml", f'<!DOCTYPE x [<!ENTITY e0 "ha">{ENTITIES}]><xmeml>&e10;</xmeml>', "amplification"),
        ("outside.xml", '<!DOCTYPE x [<!ENTITY e SYSTEM "in.txt">]><xmeml>&e;</xmeml>', "undefined entity"),
        ("x.xml", "<fcpxml/>", "Final Cut Pro X"),
        ("sidecar.xml", "<NonRealTimeMeta/>", "not Final Cut Pro 7"),
        ("line.edl", "1 " * 3000, "longer than the limit"),
        ("text.aaf", "hello", "damaged"),
        ("text.otioz", "hello", "damaged"),
        ("cut.prproj", "", "name ends in"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_bad_files_get_their_cause(tmp_path, name, text, cause):
    with pytest.raises(FilmGPTError, match=cause) as caught:
        read_text(tmp_path / name, text)
    assert name in str(caught.value)


def test_sizes_are_limited_before_anything_is_read(tmp_path):
    with (tmp_path / "huge.otio").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    with zipfile.ZipFile(tmp_path / "bomb.otioz", "w", zipfile.ZIP_DEFLATED) as bundle:
        bundle.writestr("content.otio", timeline(track(clip("a", 0, 1, "media/a.mov"))).to_json_string())
        bundle.writestr("media/a.mov", bytes(1 << 20))
    for name in ("huge.otio", "bomb.otioz"):
        with pytest.raises(FilmGPTError, match="the limit of"):
            read_timeline(tmp_path / name, None)
    with pytest.raises(FilmGPTError, match="48 hours"):
        read_context(timeline(track(otio.schema.Clip("a", None, span(0, 1e15)))), tmp_path, Model(), Quiet())


def test_a_bundle_unpacks_only_into_the_cache(tmp_path, cache):
    with zipfile.ZipFile(path := tmp_path / "cut.otioz", "w") as bundle:
        bundle.writestr("content.otio", timeline(track(clip("a", 0, 1, "../../../a.mov"))).to_json_string())
        bundle.writestr("../../../a.mov", b"picture")
    assert view(read_timeline(path, None), tmp_path)[0].path.resolve().is_relative_to(cache / "bundles")


def test_real_timelines_read_as_context(shared_data):
    model, counts = Model(), {}
    for path in (shared_data / "timelines").iterdir():
        if path.suffix == ".fcpxml":
            with pytest.raises(FilmGPTError, match="Final Cut Pro X"):
                read_timeline(path, None)
        elif path.suffix in (".otio", ".edl", ".xml"):
            made = read_timeline(path, Fraction(25 if "25" in path.name else 24))
            context = read_context(made, path.parent, model, Quiet())
            counts[path.name] = len(context)
            if path.suffix == ".otio":
                picture_s = max(each.duration().to_seconds() for each in made.video_tracks())
                assert context[-1][0].end_s <= picture_s + 1e-6
    assert min(counts.values()) >= 1
    assert (counts["screening_example.edl"], counts["25fps.edl"]) == (9, 4)
