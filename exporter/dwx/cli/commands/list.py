from typing import Any

import click

from dwx.cli.columns import COLUMNS, CSV_COLUMNS, SORT_KEYS, Row
from dwx.cli.options import cluster_option, settings_from, source_options
from dwx.cli.terminal import print_csv, print_json, print_table
from dwx.errors import InputError, did_you_mean
from dwx.model.json import workload_json


@click.command("list")
@click.option(
    "--output", "-o", type=click.Choice(["table", "wide", "json", "csv"]), default="table", show_default=True
)
@click.option("--owner", "owners", metavar="NAME", multiple=True, help="Only this owner's. Repeatable.")
@click.option(
    "--type", "types", metavar="TYPE", multiple=True, help="Only this type, such as ray. Repeatable."
)
@click.option(
    "--sort", type=click.Choice(list(SORT_KEYS)), default="namespace", help="Figures sort largest first."
)
@click.option("--reverse", is_flag=True, help="Reverse the order.")
@cluster_option
@source_options
def command(
    output: str,
    owners: tuple[str, ...],
    types: tuple[str, ...],
    sort: str,
    reverse: bool,
    cluster: str,
    **flags: Any,
) -> None:
    """List workloads, with their owners and what they hold.

    WORKERS is ready/desired. CORES, MEMORY and GPUS are what the scheduler has reserved. A dash is unknown.
    """
    from dwx.cli.reading import read_fleet

    settings = settings_from(flags)
    for unknown in sorted(set(types) - set(known := settings.frameworks.types)):
        raise InputError(
            f"{unknown!r} is no workload type; there are {', '.join(known)}.{did_you_mean(unknown, known)}"
        )
    rows = [
        Row(workload, snapshot)
        for snapshot in read_fleet(settings, cluster).snapshots()
        for workload in snapshot.workloads.values()
        if (not owners or workload.owner in owners) and (not types or workload.type in types)
    ]
    rows.sort(key=lambda row: (SORT_KEYS[sort](row.workload), row.workload.sort_key), reverse=reverse)
    _print(rows, output)


def _print(rows: list[Row], output: str) -> None:
    if output == "json":
        print_json([workload_json(*row) for row in rows])
    elif output == "csv":
        print_csv(tuple(CSV_COLUMNS), ([cell(row) for cell in CSV_COLUMNS.values()] for row in rows))
    elif rows:
        columns = [
            column
            for column in COLUMNS
            if (output == "wide" or not column.wide) and (not column.optional or any(map(column.cell, rows)))
        ]
        print_table(
            [column.header for column in columns],
            ([column.cell(row) for column in columns] for row in rows),
            right=[column.header for column in columns if column.numeric],
        )
    else:
        click.echo("No workloads found.", err=True)
