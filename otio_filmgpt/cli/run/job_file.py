"""Job files: YAML with `job:` and that job's options, under the names that the command line uses."""

import contextlib
import difflib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, get_args, get_origin

import yaml

from otio_filmgpt.analysis.speech.model import SPEECH_MODEL
from otio_filmgpt.analysis.text.converted import TEXT_MODEL
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.yaml_limits import checked_yaml
from otio_filmgpt.footage.options import DEFAULT_TEXT_MODEL
from otio_filmgpt.footage.transcripts import DEFAULT_SPEECH_MODEL
from otio_filmgpt.jobs import Job, catalogue

JOB_SUFFIX = ".filmgpt"
_HINTS = {
    "double-quoted": "Put a Windows path in single quotes",
    "'\\t'": "Use spaces, not tabs",
    "mapping values": "Here or just above, put a plain space after the option's colon, or quote the value",
    "expected ':'": "Write each option as `name: value`, with a plain space after the colon",
}
_EMPTY = ("", "~", "null", "Null", "NULL")


def load_job(
    path: Path,
    changes: Mapping[str, object] | None = None,
    *,
    folder: Path | None = None,
    rewrite: Callable[[Any], Any] = lambda value: value,
) -> Job:
    """`changes` replace the file's options, and `rewrite` may change each value as it was typed.

    Relative paths count from `folder`, or else from the file's own.
    """
    try:
        values = _options(checked_yaml(path, aliases=False))
        for name, change in (changes or {}).items():
            values[_option_name(name)] = str(change) if isinstance(change, int | float) else change
        job = _job_named(values.pop("job", None))
        for name, value in values.items():
            if name in job.model_fields and _takes_many(job.model_fields[name].annotation):
                values[name] = value if isinstance(value, list | dict) else [value]
        # Options make their own paths absolute, wherever in a value those are.
        with contextlib.chdir(folder or path.parent):
            loaded = job.parse({name: rewrite(value) for name, value in values.items()})
        if "text_model" not in map(_option_name, changes or {}):
            _check_text_model(loaded)
        if "speech_model" not in map(_option_name, changes or {}):
            _check_speech_model(loaded)
        return loaded
    except OSError as error:
        raise FilmGPTError(f"{path}: {error.strerror}") from error
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line = mark.line + 1 if mark else 1
        raise FilmGPTError(f"{path}: line {line}: {error.problem}{_hint(error)}") from error
    except yaml.YAMLError as error:
        raise FilmGPTError(f"{path}: it is not plain text. Save it as UTF-8") from error
    except FilmGPTError as error:
        raise FilmGPTError(f"{path}: {error}") from error


def _hint(error: yaml.MarkedYAMLError) -> str:
    said = f"{error.context} {error.problem}"
    return next((f". {hint}" for sign, hint in _HINTS.items() if sign in said), "")


def _check_text_model(job: Job) -> None:
    """A job file may come from anyone, so it cannot choose what is downloaded."""
    name = getattr(job, "text_model", DEFAULT_TEXT_MODEL)
    has_words = getattr(job, "query", None) or hasattr(job, "brief")
    if has_words and name != DEFAULT_TEXT_MODEL and TEXT_MODEL.would_download(name):
        raise FilmGPTError(
            f"text-model: a job file cannot start a download. To fetch {name}, use it once yourself: "
            f"filmgpt search TEXT SOURCE --text-model {name}"
        )


def _check_speech_model(job: Job) -> None:
    name = getattr(job, "speech_model", DEFAULT_SPEECH_MODEL)
    if name != DEFAULT_SPEECH_MODEL and SPEECH_MODEL.would_download(name):
        raise FilmGPTError(
            f"speech-model: a job file cannot start a download. To fetch {name}, use it once yourself: "
            f"filmgpt transcribe SOURCE -o words.txt --speech-model {name}"
        )


def _options(data: bytes) -> dict[str, Any]:
    root = yaml.compose(data, yaml.BaseLoader)
    if not isinstance(root, yaml.MappingNode):
        raise FilmGPTError("a job file is lines of `option: value`, starting with one like `job: assemble`")
    return _mapping(root, is_options=True)


def _value(node: yaml.Node) -> Any:
    """Every scalar stays text for its option to read: YAML would make numbers of 01:00:00:00 and of 007."""
    if isinstance(node, yaml.MappingNode):
        return _mapping(node, is_options=False)
    if isinstance(node, yaml.SequenceNode):
        return [value for value in map(_value, node.value) if value is not None]
    return None if node.style is None and node.value in _EMPTY else node.value  # type: ignore[attr-defined]


def _mapping(node: yaml.MappingNode, is_options: bool) -> dict[str, Any]:
    """An option with no value is left at its default."""
    values = {}
    for key, value in node.value:
        name = str(_value(key))
        name = _option_name(name) if is_options else name
        if name in values:
            raise FilmGPTError(f"line {key.start_mark.line + 1}: {key.value} is given twice")
        values[name] = _value(value)
    return {name: value for name, value in values.items() if value is not None}


def _option_name(typed: str) -> str:
    return typed.lower().removeprefix("--").replace("-", "_")


def _job_named(name: object) -> type[Job]:
    if name is None:
        raise FilmGPTError(f"it needs a line like `job: assemble`. The jobs are {', '.join(catalogue())}")
    if (job := catalogue().get(str(name).lower())) is None:
        nearest = difflib.get_close_matches(str(name).lower(), catalogue(), n=1, cutoff=0)[0]
        raise FilmGPTError(f"job: there is no job named {name}. Did you mean {nearest}?")
    return job


def _takes_many(annotation: object) -> bool:
    return any(get_origin(each) is list for each in (annotation, *get_args(annotation)))
