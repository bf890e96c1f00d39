"""`fundus evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from fundus_core.cli import options
from fundus_core.cli.output import print_line, print_rows
from fundus_core.cli.statement import Stated, with_statement
from fundus_core.errors import FundusError


@with_statement
def evaluate(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", help="Labelled folders, or one file from --save."),
    ],
    model: options.Models = None,
    column: options.Columns = None,
    save: Annotated[
        Path | None,
        typer.Option(metavar="NAME.evaluation.json", help="Keep the scores, for the Models page."),
    ] = None,
    anatomy: Annotated[
        bool, typer.Option("--anatomy", help="Measure the disc finder, outlines and side instead.")
    ] = False,
    as_json: options.AsJson = False,
    *,
    stated: Stated,
) -> None:
    """Measure the models on labelled photographs, leaving out those that they learned from."""
    from fundus_core.api.accuracy import Accuracy, checked_name, measure
    from fundus_core.api.entries import find_entries
    from fundus_core.metrics.evaluation import SUFFIX, Evaluation
    from fundus_core.tasks.anatomy_evaluation import evaluate_anatomy

    if anatomy:
        entries = find_entries(paths, column, needs=("side", "drawing"))
        print_rows(evaluate_anatomy(entries), as_json=as_json)
        return
    if save:
        checked_name(save)
    if any(path.name.endswith(SUFFIX) for path in paths):
        if len(paths) > 1 or model:
            raise FundusError("Give a saved evaluation alone, without photographs or --model.")
        evaluation = Evaluation.load(paths[0])
    else:
        chosen = options.chosen_models(model or ["all"], stated)
        evaluation = measure(paths, chosen, column).evaluation
    if save:
        evaluation.save(save)
    rows, failed = [], False
    for dataset in evaluation.datasets:
        try:
            rows += Accuracy(evaluation).rows(dataset)
        except FundusError as error:
            if len(evaluation.datasets) == 1:
                raise
            print_line(f"Error: {error}", err=True)
            failed = True
    print_rows(rows, as_json=as_json)
    raise typer.Exit(int(failed))
