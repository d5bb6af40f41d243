"""Asking a language model for the plan, through an OpenAI-compatible server.

A job file may come from anyone. So an option can name only a server on this machine; any other address,
and the key, come from the user's environment, and the key goes to that address alone.
"""

import json
import os
import queue
import re
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated

import requests
from pydantic import BaseModel, Field, StringConstraints

from otio_filmgpt.core.errors import FilmGPTError

URL_VARIABLE, KEY_VARIABLE, MODEL_VARIABLE = (f"FILMGPT_PLANNER_{name}" for name in ("URL", "KEY", "MODEL"))
# Strict, so that no two parsers can disagree about the host.
_ADDRESS = re.compile(
    r"(https?://([a-z0-9_.-]+|\[[0-9a-f:]+\])(?::\d{1,5})?)(/[\w./-]*)?", re.IGNORECASE | re.ASCII
)
_THIS_MACHINE = ("localhost", "127.0.0.1", "[::1]")
_ATTEMPTS = 3
_MAX_VISUALS, _MAX_DESCRIPTIONS, _MAX_REPLY_BYTES = 12, 60, 1 << 18
_INSTRUCTIONS = (
    "You plan B-roll for a video editor. Split the brief into the pictures that it asks for, in its order. "
    "Describe each in a few plain words, as a caption of what the camera sees. "
    'Add nothing that the brief does not ask for. Reply with JSON alone: {"visuals": ["...", "..."]}'
)
_EXAMPLE = (
    "Footage:\n- a boat; the sea\n- a close-up of hands; tools\n\n"
    "Brief: Open on the harbour, then show nets being mended.",
    '{"visuals": ["boats in a harbour", "hands mending a net"]}',
)


class _Reply(BaseModel):
    visuals: Annotated[
        list[Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=120)]],
        Field(min_length=1, max_length=_MAX_VISUALS),
    ]


class PlannerError(FilmGPTError):
    """Its message quotes nothing from the server, which may echo the key."""


class _WorthRetrying(PlannerError):
    pass


class _Rejected(PlannerError):
    """The server did not accept something in the request."""


@dataclass(frozen=True)
class Planner:
    url: str  # of the chat endpoint
    model: str
    timeout_s: float  # for all the attempts together
    key: str = field(repr=False)

    @classmethod
    def set_up(cls, address: str | None, model: str | None, timeout_s: float) -> "Planner | None":
        """None if neither the option nor the environment names a server."""
        own = os.environ.get(URL_VARIABLE, "").strip()
        if not (address or own):
            return None
        url, host = _endpoint(address or own)
        is_own = bool(own) and url == _endpoint(own)[0]
        if not is_own and host not in _THIS_MACHINE:
            raise FilmGPTError(
                f"planner: {host} is another machine, and would get the brief and notes on the footage. "
                f"To allow that, put the address in the environment variable {URL_VARIABLE}"
            )
        key = os.environ.get(KEY_VARIABLE, "").strip() if is_own else ""
        if not re.fullmatch(r"[!-~]*", key):
            raise FilmGPTError(f"{KEY_VARIABLE} holds a space or a character that a key cannot have")
        return cls(url, model or os.environ.get(MODEL_VARIABLE, ""), timeout_s, key)

    def visuals(self, brief: str, descriptions: Sequence[str]) -> list[str]:
        """Raises `PlannerError` once the time or the attempts have run out."""
        footage = "".join(f"- {text}\n" for text in list(dict.fromkeys(descriptions))[:_MAX_DESCRIPTIONS])
        turns = (_INSTRUCTIONS, *_EXAMPLE, f"Footage:\n{footage}\nBrief: {brief}")
        schema = _Reply.model_json_schema() | {"additionalProperties": False}
        body: dict[str, object] = {
            "messages": [
                {"role": role, "content": text}
                for role, text in zip(("system", "user", "assistant", "user"), turns, strict=True)
            ],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "plan", "strict": True, "schema": schema},
            },
            "max_tokens": 400,
        } | ({"model": self.model} if self.model else {})
        deadline = time.monotonic() + self.timeout_s
        # A model that thinks would spend all its tokens on that. Not every server accepts being told so.
        effort = {"reasoning_effort": "none"}
        for attempt in range(_ATTEMPTS):
            body["temperature"] = 0.3 * attempt  # at 0, a retry would get the same reply
            try:
                try:
                    reply = self._post_by(body | effort, deadline)
                except _Rejected:
                    if not effort:
                        raise
                    effort = {}
                    reply = self._post_by(body, deadline)
                return _without_echoes(self._read(reply), brief, descriptions)
            except _WorthRetrying as error:
                fault = error
                time.sleep(0.1 * attempt)
        raise PlannerError(f"{fault}, {_ATTEMPTS} times")

    def _post_by(self, body: dict[str, object], deadline: float) -> bytes:
        """A socket's timeout bounds each read. Waiting on a thread also bounds a reply that trickles in."""
        outcome: queue.Queue[bytes | PlannerError] = queue.Queue()
        left_s = max(deadline - time.monotonic(), 0.001)

        def post() -> None:
            try:
                outcome.put(self._post(body, left_s + 1))
            except PlannerError as error:
                outcome.put(error)
            except (OSError, ValueError) as error:  # requests' errors are among these
                outcome.put(_WorthRetrying(f"could not be reached ({type(error).__name__})"))

        threading.Thread(target=post, daemon=True).start()
        try:
            result = outcome.get(timeout=left_s)
        except queue.Empty:
            raise PlannerError(f"did not answer within {self.timeout_s:g} s") from None
        if isinstance(result, PlannerError):
            raise result
        return result

    def _post(self, body: dict[str, object], timeout_s: float) -> bytes:
        headers = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        with requests.Session() as session:
            session.trust_env = False  # no proxy, and no password from .netrc
            with session.post(
                self.url, json=body, headers=headers, timeout=timeout_s, allow_redirects=False, stream=True
            ) as response:
                if (status := response.status_code) != 200:
                    hint = {400: " (is planner-model right?)", 401: f" (is {KEY_VARIABLE} right?)"}
                    kind = _WorthRetrying if status == 429 or status >= 500 else PlannerError
                    raise (_Rejected if status in (400, 422) else kind)(
                        f"answered with HTTP status {status}{hint.get(400 if status == 404 else status, '')}"
                    )
                data = b""
                for chunk in response.iter_content(1 << 14):
                    if len(data := data + chunk) > _MAX_REPLY_BYTES:
                        raise PlannerError("sent a reply that is far too long")
                return data

    def _read(self, data: bytes) -> list[str]:
        try:
            text = json.loads(data)["choices"][0]["message"]["content"].rpartition("</think>")[2]
            # Some servers ignore the schema, and their model wraps the JSON in prose or a code fence.
            reply = _Reply.model_validate_json(text[text.index("{") : text.rindex("}") + 1])
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise _WorthRetrying("sent a reply that holds no plan") from None
        visuals = list(dict.fromkeys(" ".join(visual.split()) for visual in reply.visuals))
        # The plan is shown in warnings and written into the timeline.
        if any(not visual.isprintable() or (len(self.key) > 7 and self.key in visual) for visual in visuals):
            raise _WorthRetrying("sent a plan that is not plain captions")
        return visuals


def _without_echoes(visuals: list[str], brief: str, descriptions: Sequence[str]) -> list[str]:
    """A small model pads its plan with captions from the footage list that the brief never asked for."""
    captions = {_stems(caption) for text in descriptions for caption in text.split(";")}
    own = [each for each in visuals if _stems(each) not in captions or _stems(each) & _stems(brief)]
    if not own:
        raise _WorthRetrying("only repeated the list of footage")
    return own


def _stems(text: str) -> frozenset[str]:
    return frozenset(word[:4] for word in re.findall(r"\w{3,}", text.lower())) - {"the", "and"}


def _endpoint(address: str) -> tuple[str, str]:
    """The chat URL and its host. The address is never quoted: it may hold a password."""
    if not (match := _ADDRESS.fullmatch(address.strip())):
        raise FilmGPTError(
            "planner: write the address like http://localhost:11434/v1, with no password or query"
        )
    path = (match[3] or "").rstrip("/").removesuffix("/chat/completions") or "/v1"
    return f"{match[1].lower()}{path}/chat/completions", match[2].lower()
