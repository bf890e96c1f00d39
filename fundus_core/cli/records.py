"""`fundus records`."""

from pathlib import Path
from typing import Annotated

import typer

from fundus_core.cli.output import print_line
from fundus_core.errors import FundusError


def records(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH...]", help="Only the records of these photographs."),
    ] = None,
    export: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write them to a new file.")
    ] = None,
    imports: Annotated[
        list[Path] | None,
        typer.Option("--import", metavar="FILE", help="Add an exported file's. Can be repeated."),
    ] = None,
    delete: Annotated[bool, typer.Option("--delete", help="Delete them, after asking.")] = False,
) -> None:
    """Count, export, import or delete the corrections, readings and lists that the dashboard saved."""
    from fundus_core.datasets.scan import scan
    from fundus_core.photos.read import read_file
    from fundus_core.records.exchange import merge, read_records, records_file
    from fundus_core.records.store import by_file, each_once, saved_store
    from fundus_core.storage import write_whole
    from fundus_core.text.records import counted

    store = saved_store()
    print_line(f"Your records are in {store.file}.")
    if export and export.exists():
        raise FundusError(f"{export} exists. Choose another name.")
    for imported in [read_records(read_file(file)) for file in imports or []]:
        print_line(merge(store, imported).sentence)
    chosen = store.all()
    if paths:
        found = by_file(chosen, (entry.path for entry in scan(*paths).entries))
        chosen = each_once(found.values())
    print_line(counted(chosen))
    if export:
        write_whole(export, records_file(chosen))
    if delete and chosen and typer.confirm("Delete them for good?"):
        store.delete(record.key for record in chosen)
        print_line("Deleted.")
