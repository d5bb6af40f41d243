"""The filmgpt command."""

import gc
import signal
import sys
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

import click

import otio_filmgpt
from otio_filmgpt.core.errors import INTERRUPTED, FilmGPTError

# Commands that are not editing jobs, as module and name. Each is imported only when it is called.
_OTHERS = {
    "search": ("jobs.search", "Search"),
    "index": ("jobs.index", "Index"),
    "run": ("cli.run.command", "run"),
    "cache": ("cli.cache", "Cache"),
    "demo": ("cli.demo", "Demo"),
    "train": ("cli.model_commands", "Train"),
    "export": ("cli.model_commands", "Export"),
    "evaluate": ("cli.evaluate", "Evaluate"),
    "doctor": ("cli.host_commands", "doctor"),
    "resolve": ("cli.host_commands", "resolve"),
}


def _imported(module: str) -> ModuleType:
    """Imports make many objects and no garbage, so the collector is kept away from them."""
    if (name := f"otio_filmgpt.{module}") not in sys.modules:
        gc.disable()
        try:
            import_module(name)
            gc.freeze()
        finally:
            gc.enable()
    return sys.modules[name]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        from otio_filmgpt.jobs.catalogue import JOBS

        return [*JOBS, *_OTHERS]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module, name = _OTHERS.get(cmd_name, (f"jobs.{cmd_name}", cmd_name.capitalize()))
        # A job is found without the catalogue, which imports them all.
        is_job = cmd_name.islower() and name in otio_filmgpt.__all__ and find_spec(f"otio_filmgpt.{module}")
        if not (is_job or cmd_name in _OTHERS):
            return None
        found = getattr(_imported(module), name)
        return found if isinstance(found, click.Command) else _imported("cli.commands").command_for(found)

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
