"""The commands that connect FilmGPT to DaVinci Resolve, and check the whole installation."""

from pathlib import Path

import click

from otio_filmgpt.cli.commands import command_for
from otio_filmgpt.cli.doctor import examine
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.options import Options, option
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.values import AbsolutePath
from otio_filmgpt.resolve.bridge import serve
from otio_filmgpt.resolve.channel import standard_streams
from otio_filmgpt.resolve.installation import Installation, user_fusion_folder


class _MenuOptions(Options):
    folder: AbsolutePath | None = option(
        None, "Resolve's Fusion folder, which holds Scripts. By default the current user's.", "DIR"
    )

    @property
    def installation(self) -> Installation:
        return Installation(self.folder or user_fusion_folder())


class Install(_MenuOptions):
    """Add the FilmGPT menu to Workspace > Scripts. Run it again after upgrading or moving FilmGPT."""

    def run(self, reporter: Reporter) -> None:
        self.installation.install(reporter)
        click.echo(f"Installed in {self.installation.menu}")
        click.echo("Restart Resolve, then choose Workspace > Scripts > FilmGPT > Self-test.")


class Uninstall(_MenuOptions):
    """Remove the FilmGPT menu. Its settings are kept."""

    def run(self, reporter: Reporter) -> None:
        done = "Removed" if self.installation.exists else "There is no menu in"
        self.installation.uninstall()
        click.echo(f"{done} {self.installation.menu}")


class Doctor(_MenuOptions):
    """Check the installation, the model, the processor in use and the Resolve menu, and say what to mend."""

    model: AbsolutePath | None = option(None, "A model folder to check instead of the bundled one.", "DIR")

    def run(self, reporter: Reporter) -> None:
        faults = 0
        for subject, passed, finding in examine(self.model, self.installation):
            click.echo(f"{'ok' if passed else 'FAULT':6}{subject}: {finding}")
            faults += not passed
        if faults:
            raise FilmGPTError(f"found {faults} fault{'s' * (faults != 1)}")


doctor = command_for(Doctor)
resolve = click.Group(
    "resolve", [command_for(Install), command_for(Uninstall)], help="Add or remove the DaVinci Resolve menu."
)


@resolve.command(hidden=True)
@click.argument("label")
@click.argument("home", type=Path)
@click.argument("work", type=Path)
def bridge(label: str, home: Path, work: Path) -> None:
    """Run a menu entry for the script that started this process."""
    serve(label, Installation(home.parent), work, standard_streams())
