"""Scripts as people lay them out."""

import pytest

from otio_filmgpt.analysis.text.script import script_lines

SAID = [
    ("ANN", "Is Dr. Lee in?"),
    ("OLD BOB", "No."),
    ("OLD BOB", "He left at 7:30, I think."),
    ("ANN", "Oh."),
]
LAYOUTS = {
    "names": "Ann: Is Dr. Lee in?\nOld Bob: No. He left at 7:30, I think.\n(She sighs.)\nAnn: Oh.",
    "play": "ACT ONE\n\nANN. Is Dr. Lee in?\nOLD BOB. No. [Yawns.] He left at 7:30, I think.\nANN. Oh.",
    "tabs": "ANN\tIs Dr. Lee in?\nOLD BOB\tNo. He left at 7:30, I think.\nANN\tOh.",
    "names above": "ANN:\nIs Dr. Lee in?\n\nOLD BOB:\nNo.\nHe left at 7:30, I think.\n\nANN:\nOh.",
    "spaced": "1 EXT. LANE\n\nA door.\n\nANN (O.S.)\n\nIs Dr. Lee in?\n\nOLD BOB\n\n(slowly)\n\n"
    "No. He left at 7:30,\nI think.\n\nIt shuts.\n\nANN\n\nOh.\n\nFADE OUT.",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_scene_has_the_same_lines_in_any_layout(layout):
    assert [(line.speaker, line.text) for line in script_lines(LAYOUTS[layout])] == SAID


def test_prose_has_no_speakers():
    lines = script_lines(
        "# take_1.mov\nWe began\nin May. Remember: it was cold.\n\n- Nobody came\n2. Then all did."
    )
    assert [line.text for line in lines] == [
        "We began in May.",
        "Remember: it was cold.",
        "Nobody came",
        "Then all did.",
    ]
    assert not any(line.speaker for line in lines)
