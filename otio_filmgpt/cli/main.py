"""The filmgpt command."""

import signal
from importlib import import_module
from typing import Any

import click

from otio_filmgpt.errors import INTERRUPTED, FilmGPTError

# Commands that are not editing jobs, as module and name. Each is imported only when it is called.
_OTHERS = {
    "search": ("editing.search", "Search"),
    "index": ("editing.index", "Index"),
    "run": ("cli.batch", "run"),
    "cache": ("cli.cache", "Cache"),
    "demo": ("cli.demo", "Demo"),
    "train": ("cli.model_commands", "Train"),
    "export": ("cli.model_commands", "Export"),
    "evaluate": ("cli.evaluate", "Evaluate"),
    "doctor": ("cli.host_commands", "doctor"),
    "resolve": ("cli.host_commands", "resolve"),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        from otio_filmgpt.editing.catalogue import JOBS

        return [*JOBS, *_OTHERS]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        from otio_filmgpt.cli.commands import command_for
        from otio_filmgpt.editing.catalogue import JOBS

        if cmd_name not in _OTHERS:
            return command_for(JOBS[cmd_name]) if cmd_name in JOBS else None
        module, name = _OTHERS[cmd_name]
        found = getattr(import_module(f"otio_filmgpt.{module}"), name)
        return found if isinstance(found, click.Command) else command_for(found)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (FilmGPTError, OSError) as error:
            raise click.ClickException(str(error)) from error
        except MemoryError as error:
            raise click.ClickException("there is not enough memory") from error
        except (KeyboardInterrupt, ImportError) as error:
            # An extension that is interrupted while it loads raises an ImportError.
            if not isinstance(
                error.__cause__ if isinstance(error, ImportError) else error, KeyboardInterrupt
            ):
                raise
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second Ctrl-C ends it at once
            click.echo("\nInterrupted. Finished work is kept.", err=True)
            ctx.exit(INTERRUPTED)


@click.group("filmgpt", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="otio-filmgpt")
def main() -> None:
    """An automatic editor: raw footage in, an OpenTimelineIO cut out."""
