"""`dwx dashboards`: write the Grafana dashboards that ship with dwx."""

from pathlib import Path

import click

import dwx
from dwx.errors import DwxError


def shipped() -> list[Path]:
    """A wheel holds the JSON inside the package; a checkout has it beside the generator."""
    package = Path(dwx.__file__).parent
    for folder in (package / "dashboards", package.parents[1] / "dashboards" / "json"):
        if files := sorted(folder.glob("*.json")):
            return files
    raise DwxError("This copy of dwx holds no dashboards. Install it again.")


@click.command("dashboards")
@click.option(
    "--dir",
    "directory",
    required=True,
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write to. It is created if need be.",
)
def command(directory: Path) -> None:
    """Write the Grafana dashboards as JSON files, to import or provision.

    Files of the same names are replaced. Others in the folder are left alone.
    """
    for source in shipped():
        target = directory / source.name
        try:
            directory.mkdir(parents=True, exist_ok=True)
            target.write_bytes(source.read_bytes())
        except OSError as error:
            raise DwxError(f"Cannot write {target}: {error.strerror}. Choose another --dir.") from error
        click.echo(target)
