"""`fundus predict`."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fundus_core.cli import options, picture_options
from fundus_core.cli.output import Row, print_failure, print_json, print_line, results_csv
from fundus_core.cli.statement import Stated, with_statement
from fundus_core.errors import FundusError

if TYPE_CHECKING:
    from fundus_core.tasks.eye import Eye


@with_statement
def predict(
    paths: options.Paths,
    model: options.Models = None,
    eye: options.EyeSide = None,
    disc: options.Disc = None,
    cup: options.Cup = None,
    outlines: options.SavedOutlines = None,
    turn: picture_options.Turn = None,
    mirror: picture_options.Mirror = False,
    part: picture_options.Part = None,
    columns: options.Columns = None,
    as_json: options.AsJson = False,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a table.")] = None,
    *,
    stated: Stated,
) -> None:
    """Score photographs for glaucoma, with all the models that vote, unless some are named."""
    from fundus_core.cli.photographs import each_eye, with_part
    from fundus_core.models.model import NOT_GLAUCOMA
    from fundus_core.models.read_ahead import read_ahead
    from fundus_core.tasks.facts import (
        carried_cells,
        carried_headers,
        flattened,
        prediction_facts,
        table_columns,
    )
    from fundus_core.tasks.prediction import predict_each

    if as_json and csv:
        raise FundusError("Choose --json or --csv, not both.")
    models = options.chosen_models(model or ["all"], stated)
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
    read_ahead(models)
    is_wider = any(model.spec.has_other_classes for model in models)
    failed, own = False, carried_headers(entries, table_columns(models))
    with (
        results_csv(csv, [*table_columns(models), *own.values()]) if csv else nullcontext() as write
    ):
        for facts, result in predict_each((_described(*pair) for pair in eyes), models):
            if result is None:
                failed = True
                print_failure(facts, as_json=as_json)
                if write:
                    write(facts | carried_cells(facts, own))
                continue
            facts |= prediction_facts(result)
            facts["stated"] = {x.name: x.stated for x in models if x.stated} or None
            if write:
                write(flattened(facts) | carried_cells(facts, own))
            elif as_json:
                print_json(facts)
            else:
                called = result.call
                word = NOT_GLAUCOMA if called == "normal" and is_wider else called
                votes = f" ({result.calls[called]} of {len(models)} models)" * (len(models) > 1)
                question = facts["orientation_question"] or facts["eye_question"]
                print_line(
                    f"{with_part(facts['file'], facts['part'])}"
                    f"{' (simulated)' * facts['simulated']}: {word}{votes}, "
                    f"model score {result.p_glaucoma:.3f}; "
                    f"{facts['eye'] or 'side unknown'}; vertical cup-to-disc "
                    f"{facts['vcdr'] or 'unknown'} ({facts['outlines']} outlines)"
                    + (f". {question}" if question else "")
                )
    raise typer.Exit(int(failed))


def _described(known: Row, eye: Eye | FundusError) -> tuple[Row, Eye | None]:
    from fundus_core.tasks.facts import eye_facts, rim_facts

    if isinstance(eye, FundusError):
        return known | {"error": str(eye)}, None
    return known | eye_facts(eye) | rim_facts(eye), eye
