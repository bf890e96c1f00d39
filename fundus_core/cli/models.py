"""`fundus models` and `fundus export`."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from fundus_core.cli import options
from fundus_core.cli.output import print_rows
from fundus_core.errors import FundusError


def models(
    controls: Annotated[
        bool, typer.Option("--controls", help="List the shuffled and untrained ones instead.")
    ] = False,
    as_json: options.AsJson = False,
) -> None:
    """List the trained models."""
    from fundus_core.models.catalogue import catalogue
    from fundus_core.text.cards import origin, trained_on

    options.warn_of_unusable_models()
    rows = [
        {
            "model": model.name,
            **({} if controls else {"votes": model.votes}),
            "input": model.size,
            "base": origin(model),
            "trained_on": trained_on(model),
            "validation_auc": model.card.get("validation", {}).get("auc"),
            **({"fit": model.card.get("fit")} if controls else {}),
            **({"stated": model.stated} if as_json else {}),
            "sha256": model.digest if as_json else model.digest[:12],
        }
        for model in catalogue(controls=controls).values()
        if bool(model.control) == controls
    ]
    print_rows(rows, as_json=as_json)


def export(
    model: Annotated[str, typer.Argument(help="One model, such as resnet50-1.")],
    file: Annotated[Path, typer.Argument(metavar="FILE.keras")],
) -> None:
    """Save a flat Keras model: RGB in 0..255 in, [normal, glaucoma] probabilities out."""
    from fundus_core.models.catalogue import select_model
    from fundus_core.models.spec import AS_TRAINED, write_notes
    from fundus_core.storage import writing_whole

    chosen = select_model(model)
    if chosen.kind == "own":
        raise FundusError(f"{chosen.name} was not trained here, so it cannot be exported.")
    if file.suffix != ".keras":
        raise FundusError("The file's name must end in .keras.")
    for taken in filter(Path.exists, (file, file.with_suffix(".json"))):
        raise FundusError(f"{taken} exists already. Choose another name, or delete it.")
    with writing_whole(file) as partial:
        if chosen.backend == "keras":
            shutil.copyfile(chosen.path, partial)
        else:
            from fundus_core.backends.shared_trunk.folds import flat_model

            flat_model(chosen).save(partial)
    colour = chosen.input.mean_colour
    write_notes(file, AS_TRAINED | ({"mean_colour": colour} if colour else {}))
