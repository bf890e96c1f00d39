"""`fundus predict`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from fundus_core.cli import options
from fundus_core.cli.output import Row, print_failure, print_json, print_line, results_csv
from fundus_core.errors import FundusError

_COLUMNS = "file p_glaucoma eye eye_source outlines disc_x disc_y disc_diameter vcdr rim_order"


def predict(
    paths: options.Paths,
    model: options.Models = None,
    eye: options.EyeSide = None,
    disc: options.Disc = None,
    cup: options.Cup = None,
    outlines: options.SavedOutlines = None,
    as_json: options.AsJson = False,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a table.")] = None,
) -> None:
    """Score photographs for glaucoma, with every model unless some are named."""
    from fundus_core.cli.photographs import each_eye, eye_facts
    from fundus_core.networks.catalogue import select_models
    from fundus_core.pipeline import prediction

    if as_json and csv:
        raise FundusError("Choose --json or --csv, not both.")
    names = [chosen.name for chosen in select_models(model or "all")]
    eyes = each_eye(paths, eye=eye, disc=disc, cup=cup, outlines=outlines)
    failed = False
    with results_csv(csv, [*_COLUMNS.split(), *names, "error"]) if csv else nullcontext() as write:
        for file, found in eyes:
            if isinstance(found, FundusError):
                failed, row = True, {"file": file, "error": str(found)}
                print_failure(row, as_json=as_json)
                if write:
                    write(row)
                continue
            result, rim = prediction.predict(found, names), found.rim()
            facts: Row = eye_facts(file, found) | {
                "rim": rim and {name: round(width, 4) for name, width in rim.sectors.items()},
                "rim_order": rim and rim.order,
                "p_glaucoma": result.p_glaucoma,
                "models": result.models,
            }
            if write:
                disc_x, disc_y = facts["disc_center"]
                write(facts | result.models | {"disc_x": disc_x, "disc_y": disc_y})
            elif as_json:
                print_json(facts)
            else:
                print_line(
                    f"{file}: {prediction.predicted_class(result.p_glaucoma)}, model score "
                    f"{result.p_glaucoma:.3f}; {found.side or 'side unknown'}; vertical cup-to-disc "
                    f"{facts['vcdr'] or 'unknown'} ({found.outlines.source} outlines)"
                )
    raise typer.Exit(int(failed))
