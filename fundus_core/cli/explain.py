"""`fundus explain`."""

from pathlib import Path
from typing import Annotated

import typer

from fundus_core.cli import options
from fundus_core.cli.output import print_failure, print_json, print_line, results_csv
from fundus_core.errors import FundusError

_INDEX_COLUMNS = "file eye model method p_glaucoma pixels T TS NS N NI TI B figure map"


def explain(
    paths: options.Paths,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where maps and figures go.")],
    model: options.Models = None,
    preprocessing: options.Preprocessing = None,
    method: options.Methods = None,
    eye: options.EyeSide = None,
    disc: options.Disc = None,
    cup: options.Cup = None,
    outlines: options.SavedOutlines = None,
    changes: options.Settings = None,
    scheme: options.Scheme = "90-40-110",
    threshold: Annotated[float, typer.Option(help="The share of a map's maximum.")] = 0.75,
    as_json: options.AsJson = False,
) -> None:
    """Write saliency maps and their sector scores: Grad-CAM of resnet50-1, unless told otherwise."""
    from fundus_core.analysis.scores import check_threshold
    from fundus_core.anatomy.sectors import scheme_named
    from fundus_core.cli.explained import save_explanation
    from fundus_core.cli.photographs import each_eye, eye_facts
    from fundus_core.networks.catalogue import DEFAULT_MODEL
    from fundus_core.pipeline.explanation import explain_many
    from fundus_core.saliency.table import DEFAULT_METHOD, select_methods, settings_of

    settings = options.pairs(changes)
    methods = method or [DEFAULT_METHOD]
    # Mistakes in the arguments are reported before any work is done.
    models = options.chosen_models(model or [DEFAULT_MODEL], preprocessing)
    settings_of(select_methods(methods)[0].family, settings)
    scheme_named(scheme)
    check_threshold(threshold)
    eyes = each_eye(paths, eye=eye, disc=disc, cup=cup, outlines=outlines)

    failed = False
    with results_csv(out / "index.csv", _INDEX_COLUMNS.split(), append=True) as add_to_index:
        for file, found in eyes:
            if isinstance(found, FundusError):
                failed = True
                print_failure({"file": file, "error": str(found)}, as_json=as_json)
                continue
            for explanation in explain_many(found, models, methods, settings):
                row = eye_facts(file, found) | save_explanation(explanation, out, scheme, threshold)
                add_to_index(row | (row["sectors"] or {}))
                if as_json:
                    print_json(row)
                else:
                    print_line(f"{file}, {row['model']}: {row['summary']} -> {row['figure']}")
    raise typer.Exit(int(failed))
