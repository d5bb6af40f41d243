"""The planner, against servers of the test's own on loopback."""

import contextlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from otio_filmgpt import Broll, FilmGPTError
from otio_filmgpt.analysis.text.planner import KEY_VARIABLE, MODEL_VARIABLE, URL_VARIABLE, Planner
from otio_filmgpt.cli.run.job_file import load_job
from tests.support import text_models
from tests.support.timelines import Quiet

text_model = text_models.text_model
KEY = "sk-not-a-real-key"


def chat(content):
    return 200, json.dumps({"choices": [{"message": {"content": content}}]}).encode()


def plan(*visuals):
    return chat(json.dumps({"visuals": visuals}))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.asked.append(
            (self.path, self.headers, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        )
        status, body = server.replies[min(len(server.asked), len(server.replies)) - 1]
        if status == "silent":
            server.stopped.wait(10)
            return
        self.send_response(200 if status == "trickle" else status)
        self.send_header("Location", body.decode() if status == 307 else "")
        self.end_headers()
        with contextlib.suppress(OSError):
            while status == "trickle" and not server.stopped.wait(0.05):
                self.wfile.write(b" ")
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def serve(monkeypatch):
    """Start a server that gives these replies in turn, and then the last for ever."""
    for name in (URL_VARIABLE, KEY_VARIABLE, MODEL_VARIABLE):
        monkeypatch.delenv(name, raising=False)
    servers = []

    def start(*replies):
        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), _Handler))
        server.replies, server.asked, server.stopped = replies, [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return server

    yield start
    for server in servers:
        server.stopped.set()
        server.shutdown()
        server.server_close()


@pytest.fixture
def options(rushes, text_model):
    return {
        "aroll": str(rushes / "take_0.mp4"),
        "sources": [str(rushes)],
        "brief": "the market",
        "text_model": str(text_model),
    }


def visuals(result):
    clips = result.timeline.video_tracks()[1].find_clips()
    return list(dict.fromkeys(each.metadata["filmgpt"]["visual"] for each in clips))


def test_the_servers_plan_is_followed(serve, options, monkeypatch):
    server = serve((503, b""), chat('Here it is:\n```json\n{"visuals": ["a canyon", "a castle"]}\n```'))
    monkeypatch.setenv(URL_VARIABLE, server.url)
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    result = Broll(**options, planner_model="small").run(Quiet())
    assert visuals(result) == ["a canyon", "a castle"]
    path, headers, body = server.asked[1]
    assert (path, headers["Authorization"], body["model"]) == (
        "/v1/chat/completions",
        f"Bearer {KEY}",
        "small",
    )
    question = body["messages"][-1]["content"]
    assert question.startswith("Footage:\n- ") and question.endswith("Brief: the market")
    assert "take_" not in json.dumps(body)
    assert KEY not in result.timeline.to_json_string() + repr(Planner.set_up(None, None, 1))


@pytest.mark.parametrize(
    ("reply", "attempts", "said"),
    [
        (("silent", b""), 1, "did not answer within 0.5 s"),
        (("trickle", b""), 1, "did not answer within 0.5 s"),
        ((200, b""), 3, "holds no plan"),
        ((200, b"<html>"), 3, "holds no plan"),
        ((200, b"[" * 100_000), 3, "holds no plan"),
        ((200, b" " * 1_000_000), 1, "far too long"),
        (chat(None), 3, "holds no plan"),
        (chat('{"visuals": ["a cas'), 3, "holds no plan"),
        (plan(), 3, "holds no plan"),
        (plan(7), 3, "holds no plan"),
        (plan(*map(str, range(99))), 3, "holds no plan"),
        (plan("castle\x1b[2J"), 3, "not plain captions"),
        (plan(f"castle {KEY}"), 3, "not plain captions"),
        (plan("an elephant"), 1, "planned nothing that the footage shows"),
        ((400, b""), 2, "status 400"),
        ((401, KEY.encode()), 1, "status 401"),
        ((500, KEY.encode()), 3, "status 500"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_reply_falls_back_on_the_brief(serve, options, monkeypatch, reply, attempts, said):
    server, is_slow = serve(reply), isinstance(reply[0], str)
    monkeypatch.setenv(URL_VARIABLE, server.url)
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    job, began = Broll(**options, planner_timeout=0.5 if is_slow else 60), time.monotonic()
    if is_slow:  # on its own, so that indexing is not timed too
        with pytest.raises(FilmGPTError):
            Planner.set_up(None, None, 0.5).visuals("the market", [])
        assert time.monotonic() - began < 5
        server.asked.clear()
    result = job.run(Quiet())
    assert visuals(result) == ["the market"]
    assert said in result.warnings[0] and KEY not in str(result.warnings)
    assert len(server.asked) == attempts or (is_slow and not server.asked)


@pytest.mark.parametrize("status", [400, 422])
def test_a_model_is_told_not_to_think_unless_the_server_rejects_that(serve, status):
    server = serve((status, b""), chat(""), chat(""), plan("gulls"))
    assert Planner.set_up(server.url, None, 60).visuals("birds", []) == ["gulls"]
    assert [body.get("reasoning_effort") for *_, body in server.asked] == ["none", None, None, None]


def test_captions_that_are_only_copied_from_the_footage_list_are_dropped(serve):
    server = serve(plan("person sitting"), plan("a boat", "a window", "gulls"))
    planner = Planner.set_up(server.url, None, 60)
    assert planner.visuals("boats, then birds", ["a boat; a window", "a person sitting"]) == [
        "a boat",
        "gulls",
    ]


def test_a_server_that_has_stopped(serve, options):
    server = serve(plan("castle"))
    server.shutdown()
    server.server_close()
    assert "could not be reached" in Broll(**options, planner=server.url).run(Quiet()).warnings[0]


def test_only_the_given_address_is_contacted(serve, options, monkeypatch):
    other = serve(plan("castle"))
    server = serve((307, f"{other.url}/v1/chat/completions".encode()))
    for name in ("http_proxy", "all_proxy", "no_proxy"):
        for spelling in (name, name.upper()):
            monkeypatch.setenv(spelling, "" if name == "no_proxy" else other.url)
    assert "status 307" in Broll(**options, planner=server.url).run(Quiet()).warnings[0]
    assert (len(server.asked), other.asked) == (1, [])


def test_a_job_file_cannot_send_the_key_elsewhere(serve, options, monkeypatch, tmp_path):
    own, theirs = serve(plan("castle")), serve(plan("canyon"))
    monkeypatch.setenv(URL_VARIABLE, own.url)
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    (path := tmp_path / "theirs.filmgpt").write_text(
        json.dumps(options | {"job": "broll", "planner": theirs.url})
    )
    assert visuals(load_job(path).run(Quiet())) == ["canyon"]
    assert KEY not in str(theirs.asked[0][1]) and not own.asked


@pytest.mark.parametrize(
    ("address", "said"),
    [
        ("https://planner.invalid/v1", URL_VARIABLE),
        ("http://localhost.invalid", URL_VARIABLE),
        ("http://localhost:secret@planner.invalid", "write the address like"),
        ("localhost:11434", "write the address like"),
    ],
)
def test_an_option_names_only_this_machine(serve, address, said):
    """Setting up only reads the address. Nothing is contacted."""
    with pytest.raises(FilmGPTError, match=said) as caught:
        Planner.set_up(address, None, 1)
    assert "secret" not in str(caught.value)
