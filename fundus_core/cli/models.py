"""`fundus models`, `fundus export` and `fundus evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from fundus_core.cli import options
from fundus_core.cli.output import Row, print_json, print_table
from fundus_core.errors import FundusError


def models(as_json: options.AsJson = False) -> None:
    """List the trained models."""
    from fundus_core.networks.catalogue import catalogue

    rows = [
        {
            "model": model.name,
            "input": model.architecture.size,
            "base": model.architecture.start.repository,
            "trained_on": ", ".join(
                f"{n} of {name}" for name, n in model.card["trained_on"].items()
            ),
            "validation_auc": model.card["validation"]["auc"],
            "sha256": model.digest if as_json else model.digest[:12],
        }
        for model in catalogue().values()
    ]
    _print(rows, as_json)


def export(
    model: Annotated[str, typer.Argument(help="One model, such as resnet50-1.")],
    file: Annotated[Path, typer.Argument(metavar="FILE.keras")],
) -> None:
    """Save a flat Keras model: RGB in 0..255 in, [normal, glaucoma] probabilities out."""
    from fundus_core.networks.catalogue import select_model

    chosen = select_model(model)
    if file.suffix != ".keras":
        raise FundusError("The file's name must end in .keras.")
    if file.exists():
        raise FundusError(f"{file} exists already. Choose another name, or delete it.")
    from fundus_core.networks.folds import flat_model

    file.parent.mkdir(parents=True, exist_ok=True)
    flat_model(chosen).save(file)


def evaluate(
    paths: options.Paths,
    model: options.Models = None,
    anatomy: Annotated[
        bool, typer.Option("--anatomy", help="Measure the disc finder, outlines and side instead.")
    ] = False,
    as_json: options.AsJson = False,
) -> None:
    """Measure the models on labelled photographs, leaving out those that they learned from."""
    from fundus_core.cli.photographs import find_entries
    from fundus_core.networks.catalogue import select_models
    from fundus_core.pipeline.evaluation import evaluate_anatomy, evaluate_classifiers

    chosen, entries = select_models(model or "all"), find_entries(paths, strict=True)
    _print(evaluate_anatomy(entries) if anatomy else evaluate_classifiers(entries, chosen), as_json)


def _print(rows: list[Row], as_json: bool) -> None:
    if as_json:
        for row in rows:
            print_json(row)
    else:
        print_table(rows)
