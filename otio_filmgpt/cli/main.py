"""The filmgpt command."""

import gc
import signal
import sys
from importlib import import_module
from types import ModuleType
from typing import Any

import click

from otio_filmgpt.core.errors import INTERRUPTED, FilmGPTError

# Commands that are not in `jobs`, as module and name. Each is imported only when it is called.
_OTHERS = {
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
    """Import a module with garbage collection off, as imports make many objects and no garbage."""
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
        return [*_imported("jobs").command_names(), *_OTHERS]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _OTHERS and cmd_name not in self.list_commands(ctx):
            return None
        module, name = _OTHERS.get(cmd_name, (f"jobs.{cmd_name}", cmd_name.capitalize()))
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
            cause = error.__cause__ if isinstance(error, ImportError) else error
            if not isinstance(cause, KeyboardInterrupt):
                raise
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second Ctrl-C ends it at once
            click.echo("\nInterrupted. Finished work is kept.", err=True)
            ctx.exit(INTERRUPTED)


@click.group("filmgpt", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="otio-filmgpt")
def main() -> None:
    """An automatic editor: raw footage in, an OpenTimelineIO cut out."""
