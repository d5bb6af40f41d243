"""The examples in README.md and docs/, and the programs that each one starts."""

import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PROGRAMS = "bash dask filmgpt otioconvert otiopluginfo pip pytest python python3 torchrun".split()  # noqa: SIM905
SHELLS = ("", "sh", "bash")
# Within a sentence, a command is told from other code by a program's name or by an option after a word.
_COMMAND = re.compile(rf"([A-Z_]+=\S+ )*(({'|'.join(PROGRAMS)}) |[a-z][\w./-]+( \w+)* --?[a-z])")


@dataclass(frozen=True)
class Example:
    page: Path
    line: int
    language: str
    text: str
    inline: bool = False

    def __str__(self):
        return f"{self.page.stem}:{self.line}"


def blocks(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))


def spans(page, kind):
    """The line and the token of each link, picture or piece of code within the page's sentences."""
    line = 0
    for block in blocks(page):
        line = block.map[0] + 1 if block.map else line
        yield from ((line, child) for child in block.children or () if child.type == kind)


def examples(page):
    for block in blocks(page):
        if block.type in ("fence", "code_block"):
            yield Example(page, block.map[0] + 1, block.info, block.content)
    for line, code in spans(page, "code_inline"):
        if _COMMAND.match(code.content):
            yield Example(page, line, "sh", code.content, inline=True)


def calls(script, folder):
    """The variables that were set and the words of each program that `script` starts, in order.

    Bash reads the quotes, loops and wildcards. It finds no program, but a function for each of `PROGRAMS`
    that writes down its words.
    """
    script = script.replace(".venv/bin/", "")
    script = re.sub(r"(^|&&)\s*(\.|source) activate\b", r"\1 true", script, flags=re.M)
    assert not re.search(r">\s*[/~]|(^|[;&|])\s*[./~]", script, re.M), (
        f"{script!r} reaches outside its folder"
    )
    record = r"""{ for v in $(compgen -e); do printf '%s\37' "$v=${!v}"; done; printf '\35'"""
    record += r"""; printf '%s\37' "$@"; printf '\36'; } >&3"""
    functions = "".join(f'{name}() {{ record {name} "$@"; }}; ' for name in PROGRAMS)
    head = f"exec 3>&1 >&2; record() {{ {record}; }}; {functions}\n"
    given = {"PATH": str(folder / "no programs"), "HOME": str(folder)}
    command = [shutil.which("bash"), "--norc", "-e", "-c", head + script]
    result = subprocess.run(command, cwd=folder, env=given, capture_output=True, text=True, check=False)
    assert not result.returncode and not result.stderr, f"cannot classify {script!r}: {result.stderr}"
    for call in result.stdout.split("\36")[:-1]:
        settings, words = (part.split("\37")[:-1] for part in call.split("\35"))
        variables = dict(each.split("=", 1) for each in settings)
        yield {k: v for k, v in variables.items() if k not in (*given, "PWD", "OLDPWD", "SHLVL", "_")}, words
