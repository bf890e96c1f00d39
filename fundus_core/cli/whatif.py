"""`fundus whatif`."""

import hashlib
from pathlib import Path
from typing import Annotated

import typer

from fundus_core.cli import options, picture_options
from fundus_core.cli.output import Row, print_failure, print_json, print_line
from fundus_core.cli.statement import Stated, with_statement
from fundus_core.errors import FundusError, Refused


@with_statement
def whatif(
    paths: options.Paths,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the simulated pictures go.")],
    thin: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SECTOR=SHARE",
            help="Take that part of the rim's width away in T, TS, NS, N, NI, TI or all, as in "
            "TI=0.6. A negative share gives back that part of the cup's radius. Repeatable.",
        ),
    ] = None,
    analyse: Annotated[
        bool,
        typer.Option(
            "--analyse",
            help="Also find the score at each cup-to-disc ratio, each sector's worth, and the "
            "smallest edit that tips the score. Without --thin, that edit is the one saved.",
        ),
    ] = False,
    model: options.Models = None,
    eye: options.EyeSide = None,
    disc: options.Disc = None,
    cup: options.Cup = None,
    outlines: options.SavedOutlines = None,
    turn: picture_options.Turn = None,
    mirror: picture_options.Mirror = False,
    part: picture_options.Part = None,
    columns: options.Columns = None,
    scheme: options.Scheme = "90-40-110",
    as_json: options.AsJson = False,
    *,
    stated: Stated,
) -> None:
    """Thin or restore the rim, and score the eye before, after, and after a sham edit."""
    from fundus_core.anatomy.sectors import scheme_named
    from fundus_core.cli.photographs import each_eye, with_part
    from fundus_core.export.whatif_files import analysis_facts, whatif_facts, whatif_files
    from fundus_core.models.read_ahead import read_ahead
    from fundus_core.storage import write_whole
    from fundus_core.tasks import whatif as task
    from fundus_core.tasks.eye import Eye
    from fundus_core.tasks.rim_analysis import analyse_rim

    if not (thin or analyse):
        raise FundusError("Give an edit, such as --thin TI=0.6, or ask for --analyse.")
    shares = _shares(thin or [])
    scheme_named(scheme)
    models = options.chosen_models(model or ["all"], stated)
    _, eyes = each_eye(
        paths,
        columns,
        turn,
        mirror,
        models,
        eye=eye,
        disc=disc,
        cup=cup,
        outlines=outlines,
        part=part,
    )
    read_ahead(models)

    def saved(found: Eye | FundusError) -> Row:
        if isinstance(found, FundusError):
            raise Refused(str(found))
        analysis = analyse_rim(found, models, scheme) if analyse else None
        smallest = analysis and not thin and analysis.smallest
        result = task.whatif(found, smallest.thin if smallest else shares, models, scheme)
        row = whatif_facts(result) | (analysis_facts(analysis) if analysis else {})
        # Whatever changes a file changes the folder's name, so no run overwrites another's.
        made_of = (found.photograph.digest, found.outlines.disc.tolist(), row)
        folder = out / f"whatif-{hashlib.sha256(repr(made_of).encode()).hexdigest()[:10]}"
        for key, (name, content) in whatif_files(result, models).items():
            write_whole(folder / name, content)
            row[key] = str(folder / name)
        return row

    failed = False
    for known, found in eyes:
        try:
            row: Row = known | saved(found)
        except Refused as refusal:
            failed = True
            print_failure(known | {"error": str(refusal)}, as_json=as_json)
            continue
        if as_json:
            print_json(row)
            continue
        ratios = f"Cup-to-disc ratio {row['vcdr_before']} to {row['vcdr_after']}."
        name = with_part(row["file"], row["part"])
        print_line(f"{name}: {row['summary']} {ratios * bool(row['thin'])} -> {row['picture']}")
        for finding in row.get("findings", ()):
            print_line(f"  {finding}")
    raise typer.Exit(int(failed))


def _shares(edits: list[str]) -> dict[str, float]:
    from fundus_core.tasks.simulation import checked_shares

    shares: dict[str, float] = {}
    for edit in edits:
        place, _, share = edit.partition("=")
        if place in shares:
            raise FundusError(f"{place} is given twice.")
        try:
            shares[place] = float(share)
        except ValueError:
            raise FundusError(
                f"--thin takes SECTOR=SHARE, such as TI=0.6 or all=-0.3, not {edit!r}."
            ) from None
    return checked_shares(shares)
