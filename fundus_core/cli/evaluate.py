"""`fundus evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fundus_core.cli import options
from fundus_core.cli.output import print_line, print_rows
from fundus_core.errors import FundusError

if TYPE_CHECKING:
    from fundus_core.datasets.entry import Entry
    from fundus_core.metrics.evaluation import Evaluation
    from fundus_core.models.model import Model


def evaluate(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", help="Labelled folders, or one file from --save."),
    ],
    model: options.Models = None,
    preprocessing: options.Preprocessing = None,
    column: options.Columns = None,
    save: Annotated[
        Path | None,
        typer.Option(metavar="NAME.evaluation.json", help="Keep the scores, for the Models page."),
    ] = None,
    anatomy: Annotated[
        bool, typer.Option("--anatomy", help="Measure the disc finder, outlines and side instead.")
    ] = False,
    as_json: options.AsJson = False,
) -> None:
    """Measure the models on labelled photographs, leaving out those that they learned from."""
    from fundus_core.cli.entries import find_entries
    from fundus_core.datasets.entry import ACCURACY_FACTS
    from fundus_core.metrics.evaluation import SUFFIX, Evaluation, accuracy_table
    from fundus_core.tasks.anatomy_evaluation import evaluate_anatomy

    if anatomy:
        entries = find_entries(paths, column, needs=("side", "drawing"))
        print_rows(evaluate_anatomy(entries), as_json=as_json)
        return
    if save and not save.name.endswith(SUFFIX):
        raise FundusError(f"The name for --save must end in {SUFFIX}.")
    if any(path.name.endswith(SUFFIX) for path in paths):
        if len(paths) > 1 or model:
            raise FundusError("Give a saved evaluation alone, without photographs or --model.")
        evaluation = Evaluation.load(paths[0])
    else:
        chosen = options.chosen_models(model or ["all"], preprocessing)
        evaluation = _measure(find_entries(paths, column, needs=ACCURACY_FACTS), chosen, paths)
    if save:
        evaluation.save(save)
    rows, failed = [], False
    for dataset in evaluation.datasets:
        try:
            rows += accuracy_table(evaluation, dataset)
        except FundusError as error:
            if len(evaluation.datasets) == 1:
                raise
            print_line(f"Error: {error}", err=True)
            failed = True
    print_rows(rows, as_json=as_json)
    raise typer.Exit(int(failed))


def _measure(entries: list[Entry], models: list[Model], paths: list[Path]) -> Evaluation:
    """Score the photographs, and say which of them do not count."""
    from tqdm import tqdm

    from fundus_core.tasks.evaluation import evaluation_of, score_entries, unseen_labelled
    from fundus_core.text.evaluation import left_out_reasons, left_out_summary

    fresh = unseen_labelled(entries, models)
    scored = zip(fresh, score_entries(tqdm(fresh, "Scoring"), models), strict=True)
    evaluation, left_out = evaluation_of(entries, {e.path: x for e, x in scored}, models)
    for file, reason in left_out_reasons(left_out, str).items():
        print_line(f"Left out: {file}: {reason}", err=True)
    print_line(
        f"{', '.join(map(str, paths))}: {left_out_summary(len(entries), left_out)}", err=True
    )
    if not evaluation.eyes:
        raise FundusError("No photograph is left to measure.")
    return evaluation
