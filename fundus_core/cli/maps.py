"""`fundus maps`: score maps that were made elsewhere."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from fundus_core.cli import options
from fundus_core.cli.output import print_failure, print_json, print_line, print_table, results_csv
from fundus_core.errors import FundusError


def maps(
    paths: options.Paths,
    folders: Annotated[
        list[Path],
        typer.Option(
            "--from",
            metavar="DIR",
            help="One method's maps: NAME.npy for the photograph NAME.jpg. Repeatable.",
        ),
    ],
    framing: Annotated[
        Literal["disc", "whole"],
        typer.Option(help="Whether a map covers the square on the disc or the whole photograph."),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where figures and tables go.")],
    fit: Annotated[
        Literal["stretch", "pad", "crop", "field"] | None,
        typer.Option(help="How the whole photograph was fitted to the map's shape."),
    ] = None,
    signed: options.Signed = False,
    columns: options.Columns = None,
    scheme: options.Scheme = "90-40-110",
    threshold: options.Threshold = 0.75,
    score: options.Score = "smoothed",
    as_json: options.AsJson = False,
) -> None:
    """Score, draw and compare saliency maps that another program made."""
    from fundus_core.api.papers import checked_display, mean_agreement
    from fundus_core.cli.explanation_files import Saver
    from fundus_core.cli.photographs import each_eye
    from fundus_core.export.csv_tables import csv_bytes
    from fundus_core.export.rows import SCORE_COLUMNS, score_row
    from fundus_core.models.spec import InputSpec
    from fundus_core.storage import write_whole
    from fundus_core.tasks.elsewhere import outside_method, own_map
    from fundus_core.tasks.result import Result
    from fundus_core.tasks.task import run_here

    display = checked_display(scheme=scheme, threshold=threshold, score=score, signed=signed)
    InputSpec(framing=framing, fit=fit)
    named = {folder.absolute().name: folder for folder in folders}
    if len({outside_method(name).id for name in named}) < len(folders):
        raise FundusError("A folder's name is its method's, so give each a name of its own.")
    for folder in (x for x in folders if not x.is_dir()):
        raise FundusError(f"{folder} is not a folder.")
    entries, eyes = each_eye(paths, columns, None, False, [])
    stems, saver, failed = Counter(x.path.stem for x in entries), Saver(out), False
    ranks: list[dict[str, Any]] = []
    with results_csv(out / "index.csv", ["file", *SCORE_COLUMNS, "figure"], append=True) as add:
        for known, eye in eyes:
            ranks.append(of_eye := {})
            for name, folder in named.items():
                try:
                    if isinstance(eye, FundusError):
                        raise eye
                    if eye.part:
                        raise FundusError("It shows several eyes.")
                    file = _map_file(folder, Path(known["file"]), stems)
                    explanation = own_map(eye, file, framing=framing, fit=fit, name=name)
                except FundusError as error:
                    failed = True
                    print_failure(known | {"error": f"{name}: {error}"}, as_json=as_json)
                    continue
                result = Result.of(explanation, display)
                row, of_eye[name] = known | saver.save(result, run_here), result.ranks()
                add(row | score_row(result, "paper"))
                if as_json:
                    print_json(row)
                else:
                    said = " ".join([row["summary"], *row["doubts"].values()])
                    print_line(f"{row['file']}, {name}: {said} -> {row['figure']}")
    if rows := mean_agreement(ranks).to_dict("records"):
        scoring = {"score": score, "threshold": threshold, "scheme": scheme}
        write_whole(out / "agreement.csv", csv_bytes([row | scoring for row in rows]))
        if not as_json:
            print_table(
                [{str(k): x for k, x in row.items()} for row in rows if row["row"] < row["column"]]
            )
    raise typer.Exit(int(failed))


def _map_file(folder: Path, photograph: Path, stems: Counter[str]) -> Path:
    if stems[photograph.stem] > 1:
        raise FundusError("Another photograph has the same name. Give each folder's separately.")
    if not (file := folder / f"{photograph.stem}.npy").is_file():
        raise FundusError(f"There is no {file}.")
    return file
