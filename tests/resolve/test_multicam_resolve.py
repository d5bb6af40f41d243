"""The Multicam entry of Resolve's menu."""

import numpy as np
import pytest

from tests.support import fake_resolve_desk
from tests.support.fake_resolve_desk import choose, project_with, rows
from tests.support.footage import stamp_at
from tests.support.multicam_events import film, recorded, staged, write_wave

installation = fake_resolve_desk.installation


@pytest.mark.parametrize("is_chosen", [False, True], ids=["in the settings", "among the clips"])
def test_the_menu_lands_a_synced_cut_over_a_recorder(installation, tmp_path, is_chosen):
    stage, rng = staged(10, [(0, 0.2, 4.5), (1, 5, 9.8)]), np.random.default_rng(0)
    sounds = [stage.microphone(rng, who) for who in (0, 1, None)]
    paths = [film(tmp_path / f"p{who}.mov", who, 10, sounds[who], place=1 + who) for who in (0, 1)]
    mix = write_wave(tmp_path / "mix.wav", [recorded(sounds[2], 0.4, 10)])
    app, _ = project_with(paths + [mix] * is_chosen, "free 19", fps=25, drop_frame=False)
    installation.settings.write_text("[Multicam]\nangles = yes\n" + f"master = {mix}\n" * (not is_chosen))
    (timeline,) = choose(app, installation, "Multicam").project.timelines

    placed = rows(timeline)
    assert [row[0] for row in placed] == paths
    assert [row[2] for row in placed] == [0, placed[0][3]] and sum(row[3] for row in placed) == 250
    assert all(stamp_at(path, first / 25) == 4 * at for path, first, at, _ in placed)
    assert [item.enabled for item in timeline.tracks["video"][1].items] == [True, False]
    # A master is the only sound. Below any other recorder, the cameras' own lies disabled.
    assert len(timeline.tracks["audio"]) == (3 if is_chosen else 1)
    assert rows(timeline, "audio") == [(mix, 0, 10, 240)]
