"""--report, as a browser shows it."""

import html
import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from otio_filmgpt import Assemble, Trim
from otio_filmgpt.report.explain import explain
from otio_filmgpt.report.page import write_report
from tests.support.edits import picture_clips, span_s
from tests.support.footage import make_take
from tests.support.timelines import Quiet

MARKUP = [
    "<img src=x onerror=document.title=1>.mp4",
    '"><script>alert(1)<.mp4',
    "a&amp;b '{{ 7*7 }}' <!--.mp4",
]
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
# The report runs no script, so a page around it does the measuring.
_INSPECTOR = """<pre></pre><iframe src="report.html" width="1200" height="3000" onload="
  const page = this.contentDocument, all = (selector, root = page) => [...root.querySelectorAll(selector)];
  const shares = (take, selector) => all(selector, take).map(part => {
    const own = part.getBoundingClientRect(), strip = part.parentNode.getBoundingClientRect();
    return [own.left, own.right].map(x => (x - strip.left) / strip.width);
  });
  document.querySelector('pre').textContent = JSON.stringify({
    title: page.title, scripts: all('script, [onerror]').length,
    images: all('img').map(image => image.src.startsWith('data:') && image.naturalWidth),
    fetched: this.contentWindow.performance.getEntriesByType('resource').length,
    shots: all('.shot').map(shot =>
      ['.name', '.why', '.others'].map(part => shot.querySelector(part).textContent)),
    takes: Object.fromEntries(all('.take').map(take => [take.querySelector('.name').textContent, {
      used: shares(take, '.used'), grey: shares(take, '.unused'), rejected: shares(take, 'span.rejected')}])),
  })"></iframe>"""


def inspected(folder):
    (folder / "inspector.html").write_text(_INSPECTOR)
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync allow-file-access-from-files dump-dom"
    flags += " no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    command = [CHROMIUM, *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={folder / 'profile'}"]
    dom = subprocess.run(
        [*command, (folder / "inspector.html").as_uri()], capture_output=True, text=True, timeout=180
    ).stdout
    return json.loads(html.unescape(re.search("<pre>(.*?)</pre>", dom, re.DOTALL)[1]))


@pytest.mark.skipif(
    not CHROMIUM or sys.platform == "win32", reason="it needs Chromium, and file names with markup"
)
def test_the_page_in_chromium(rushes, tmp_path, filmgpt):
    (footage := tmp_path / "footage").mkdir()
    for number, name in enumerate(MARKUP[:2]):
        shutil.copy2(rushes / f"take_{number}.mp4", footage / name)
    make_take(footage / MARKUP[2], 8, 12, place=2, dead_s=[(0, 2)])
    (footage / "<script>broken.mp4").write_text("named in a warning")
    out = tmp_path / "<i>cut.otio"
    filmgpt("assemble", footage, "--shots", 4, "--pace", 1.5, "-o", out, "--report", tmp_path / "report.html")
    page, clips = inspected(tmp_path), picture_clips(out)

    assert (page["title"], page["scripts"], page["fetched"]) == ("<i>cut", 0, 0)
    assert len(page["images"]) > 40 and all(page["images"])
    assert [name for name, *_ in page["shots"]] == [clip.name for clip in clips]
    assert [why for _, why, _ in page["shots"]] == [explain(clip.metadata) for clip in clips]
    assert all(why and not re.search(r"\d", why) for _, why, _ in page["shots"])
    assert clips[0].metadata["filmgpt"]["runners_up"][0]["path"].rpartition("/")[2] in page["shots"][0][2]
    assert sorted(page["takes"]) == sorted(MARKUP)
    for name, take in page["takes"].items():
        expected = [edge_s / 8 for clip in clips if clip.name == name for edge_s in span_s(clip)]
        assert [edge for part in take["used"] for edge in part] == pytest.approx(expected, abs=0.012)
        edges = [0, *(edge for part in sorted(take["used"] + take["grey"]) for edge in part), 1]
        assert edges[::2] == pytest.approx(edges[1::2], abs=0.002)  # all that is not used is grey
    assert page["takes"][MARKUP[2]]["rejected"][0] == pytest.approx([0, 0.25], abs=0.07)


def test_each_unused_stretch_has_its_reason(tmp_path):
    take = make_take(tmp_path / "take.mp4", 5, 12, dead_s=[(3, 5)])
    Trim(sources=[take], report=(path := tmp_path / "report.html"), keep_rejected=True).run(Quiet())
    assert re.search(r"to 5\.00 s rejected as unusable picture", path.read_text())
    assert ", disabled" in path.read_text()
    Assemble(sources=[take], duration=1, report=path).run(Quiet())
    assert "usable, but not chosen" in path.read_text()


def test_shots_are_grouped_by_scene(rushes, tmp_path):
    job = Assemble(sources=[rushes / "take_1.mp4", rushes / "take_3.mp4"], shots=4, pace=1)
    timeline = job.run(Quiet()).timeline
    for clip, scene in zip(timeline.video_tracks()[0], (1, None, 1, 2), strict=True):
        clip.metadata["filmgpt"]["scene"] = scene
    write_report(timeline, None, job.open_model(), path := tmp_path / "report.html", Quiet())
    parts = re.findall(r'(?:class="scene">|id=")(Scene \d|shot-\d)', path.read_text())
    assert parts == ["Scene 1", "shot-1", "shot-2", "shot-3", "Scene 2", "shot-4"]


def test_someone_elses_page_is_not_replaced(rushes, tmp_path, filmgpt):
    (page := tmp_path / "index.html").write_text("mine")
    result = filmgpt("trim", rushes, "-o", tmp_path / "a.otio", "--report", page, status=1)
    assert "not an earlier report" in result.stderr
    assert page.read_text() == "mine"
