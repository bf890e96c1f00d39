"""`fundus explain`."""

from pathlib import Path
from typing import Annotated

import typer

from fundus_core.cli import options, picture_options
from fundus_core.cli.output import Row, print_failure, print_json, print_line, results_csv
from fundus_core.cli.statement import Stated, with_statement
from fundus_core.errors import FundusError


@with_statement
def explain(
    paths: options.Paths,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where maps and figures go.")],
    model: options.Models = None,
    method: options.Methods = None,
    target: options.Target = None,
    signed: options.Signed = False,
    eye: options.EyeSide = None,
    disc: options.Disc = None,
    cup: options.Cup = None,
    outlines: options.SavedOutlines = None,
    turn: picture_options.Turn = None,
    mirror: picture_options.Mirror = False,
    part: picture_options.Part = None,
    columns: options.Columns = None,
    changes: options.Settings = None,
    scheme: options.Scheme = "90-40-110",
    threshold: options.Threshold = 0.75,
    score: options.Score = "smoothed",
    pdf: Annotated[
        bool, typer.Option("--pdf", help="Also a one-page report, with votes and reliability.")
    ] = False,
    for_print: Annotated[bool, typer.Option("--print", help="Also a figure at 300 dpi.")] = False,
    as_json: options.AsJson = False,
    *,
    stated: Stated,
) -> None:
    """Give the reason for an answer, with its map: HiResCAM of all twenty, unless told otherwise."""
    from fundus_core.anatomy.sectors import scheme_named
    from fundus_core.cli.explanation_files import Saver
    from fundus_core.cli.photographs import each_eye, with_part
    from fundus_core.export.rows import SCORE_COLUMNS, score_row
    from fundus_core.metrics.sector_scores import check_threshold
    from fundus_core.models.read_ahead import read_ahead
    from fundus_core.saliency.registry import select_methods, settings_of
    from fundus_core.tasks.explanation import (
        check_pairs,
        default_method,
        default_model,
        explain_many,
    )
    from fundus_core.tasks.facts import carried_cells, carried_headers
    from fundus_core.tasks.own_checks import applicable
    from fundus_core.tasks.result import Display, Result, layers_for
    from fundus_core.tasks.task import remembering

    settings = options.pairs(changes)
    # Mistakes in the arguments are reported before any work is done.
    models = options.chosen_models(model or [], stated, ensembles=True)
    methods = method or [default_method(models).id]
    check_pairs(models, select_methods(methods))
    settings_of(select_methods(methods)[0].family, settings)
    for each in models or [default_model(select_methods(methods)[0])]:
        applicable(each.explaining(target), select_methods(methods))
    scheme_named(scheme)
    check_threshold(threshold)
    entries, eyes = each_eye(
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
    read_ahead(models or map(default_model, select_methods(methods)))

    failed, saver = False, Saver(out, for_print, pdf)
    first = SCORE_COLUMNS.index("call")  # later columns were added after the paths
    index = ["file", *SCORE_COLUMNS[:first], "figure", "map", *SCORE_COLUMNS[first:]]
    own = carried_headers(entries, index := [*index, "patient", "visit"])
    with results_csv(out / "index.csv", [*index, *own.values()], append=True) as add_to_index:
        for known, found in eyes:
            if isinstance(found, FundusError):
                failed = True
                print_failure(known | {"error": str(found)}, as_json=as_json)
                continue
            run = remembering()
            for explanation in explain_many(
                found, models or None, methods, settings, target=target
            ):
                layers = layers_for(explanation.method, explanation.model)[:-1]
                display = Display(
                    layers, threshold=threshold, scheme=scheme, score=score, signed=signed
                )
                result = Result.of(explanation, display).restored(run)
                row: Row = known | saver.save(result, run)
                add_to_index(row | score_row(result, "paper") | carried_cells(known, own))
                if as_json:
                    print_json(row)
                else:
                    name, written = (
                        with_part(row["file"], found.part),
                        row["pdf" if pdf else "figure"],
                    )
                    said = " ".join([row["summary"], *row["doubts"].values()])
                    print_line(f"{name}, {row['model']}: {said} -> {written}")
    raise typer.Exit(int(failed))
