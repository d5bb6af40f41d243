"""Commands made from job descriptions."""

import inspect
from typing import Any, get_origin

import click
import opentimelineio as otio
import yaml
from pydantic.fields import FieldInfo

from otio_filmgpt.core.options import Options, choices
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.jobs import Job, Result


def command_for(description: type[Options]) -> click.Command:
    def run(**typed: Any) -> None:
        given = {name: value for name, value in typed.items() if value not in (None, ())}
        job: Any = description.parse(given)
        show(job, job.run(Reporter()))

    fields = description.model_fields
    names = [*description.arguments, *(name for name in fields if name not in description.arguments)]
    parameters = [_parameter(description, name, fields[name]) for name in names]
    return click.Command(
        description.__name__.lower(), callback=run, params=parameters, help=inspect.getdoc(description)
    )


def show(job: Options, result: Result | dict[str, object] | None) -> None:
    if isinstance(result, Result):
        for line in result.timeline.metadata.get("filmgpt", {}).get("summary", []):
            click.echo(line)
        clips = sum(clip.enabled for track in result.timeline.video_tracks() for clip in track.find_clips())
        seconds = otio.opentime.to_seconds(result.timeline.duration())
        click.echo(f"{getattr(job, 'output', '')}: {clips} clip{'s' * (clips != 1)}, {seconds:.2f} s")
    elif hasattr(job, "printed"):
        click.echo(job.printed(result), nl=False)
    elif result is not None:
        click.echo(
            yaml.safe_dump(result, sort_keys=False, default_flow_style=None, allow_unicode=True), nl=False
        )


def _parameter(description: type[Options], name: str, field: FieldInfo) -> click.Parameter:
    """Click only collects text. The job's own types read it, as they do for every other interface."""
    extra = field.json_schema_extra if isinstance(field.json_schema_extra, dict) else {}
    metavar = str(extra.get("metavar") or choices(field.annotation) or name.upper())
    many = get_origin(field.annotation) is list
    if name in description.arguments:
        required = field.is_required()
        shown = metavar + "..." * many
        return click.Argument(
            [name], nargs=-1 if many else 1, required=required, metavar=shown if required else f"[{shown}]"
        )
    flag = name.replace("_", "-")
    if field.annotation is bool:
        switch = f"--{flag}/--no-{flag}" if field.default else f"--{flag}"
        return click.Option([switch, name], is_flag=True, default=field.default, help=field.description)
    required = field.is_required() or (name == "output" and issubclass(description, Job))
    default = "" if required or field.default in (None, []) else f"  [default: {field.default}]"
    flags = ["-o", "--output"] if name == "output" else [f"--{flag}"]
    return click.Option(
        [*flags, name],
        metavar=metavar,
        multiple=many,
        required=required,
        help=f"{field.description}{default}",
    )
