"""The manual's page of options, from the commands themselves."""

import inspect
import re
from collections import defaultdict
from collections.abc import Iterator

import click

from otio_filmgpt.cli.main import main as filmgpt

_HEAD = """# Options

Each option is defined once, and has one name on the command line, in a [job file](otio.md#job-files), in
[Resolve's settings](resolve.md#options) and, with `_` for `-`, in [Python](otio.md#python). One that ends
in `...` may be repeated. `python -m otio_filmgpt.cli.manual > docs/options.md` writes this page."""
_LEAST_SHARING = 4


def page() -> str:
    commands = dict(_commands(filmgpt, ""))
    users = defaultdict[str, list[str]](list)
    for name, command in commands.items():
        for option in _options(command):
            users[_row(option)].append(name)
    shared = [row for row, names in users.items() if len(names) >= _LEAST_SHARING]
    parts = [_HEAD, "## Shared options", _table(shared)]
    for name, command in commands.items():
        options = _options(command)
        usage = [each.make_metavar(click.Context(command)) for each in command.params if each not in options]
        needs = [f"Takes `{' '.join(usage)}`."] * bool(usage)
        if common := [f"`{option.opts[0]}`" for option in options if _row(option) in shared]:
            needs.append(f"[Shared options](#shared-options): {', '.join(common)}.")
        own = [_row(option) for option in options if _row(option) not in shared]
        parts += [f"## {name}", _plain(inspect.cleandoc(command.help or "")), " ".join(needs), _table(own)]
    return "\n\n".join(filter(None, parts)) + "\n"


def _commands(group: click.Group, prefix: str) -> Iterator[tuple[str, click.Command]]:
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from _commands(command, f"{prefix}{name} ")
        elif command and not command.hidden:
            yield prefix + name, command


def _options(command: click.Command) -> list[click.Option]:
    return [each for each in command.params if isinstance(each, click.Option) and not each.hidden]


def _row(option: click.Option) -> str:
    spelled, meaning = option.get_help_record(click.Context(filmgpt)) or ("", "")
    meaning = re.sub(r"\s+\[default: (.*?)]", r" Default: \1.", meaning)
    meaning = re.sub(r"\s+\[required]", " Required.", meaning)
    cells = (f"`{spelled}{'...' * option.multiple}`", _plain(meaning))
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _table(rows: list[str]) -> str:
    return "\n".join(["| Option | Meaning |", "|---|---|", *rows]) if rows else ""


def _plain(text: str) -> str:
    return re.sub(r"([*<])", r"\\\1", text)


@click.command()
def main() -> None:
    """Print docs/options.md."""
    click.echo(page(), nl=False)


if __name__ == "__main__":
    main()
