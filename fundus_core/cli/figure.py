"""`fundus figure`."""

from pathlib import Path
from typing import Annotated

import typer

from fundus_core.cli import options, picture_options
from fundus_core.cli.output import print_line
from fundus_core.cli.statement import Stated, with_statement
from fundus_core.errors import FundusError


@with_statement
def figure(
    paths: options.Paths,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .png, .svg or .pdf file.")],
    model: options.Models = None,
    method: options.Methods = None,
    target: options.Target = None,
    changes: options.Settings = None,
    bare: Annotated[bool, typer.Option("--bare", help="Leave out all text and margins.")] = False,
    photographs: Annotated[bool, typer.Option(help="Start each row with the clean one.")] = True,
    zoom: Annotated[
        bool, typer.Option("--zoom", help="Show only the disc of a whole photograph.")
    ] = False,
    layers: Annotated[
        list[str] | None,
        typer.Option("--layer", help="Map, Strongest, Disc, Cup, Sectors or Red-free. Repeatable."),
    ] = None,
    signed: options.Signed = False,
    eye: options.EyeSide = None,
    turn: picture_options.Turn = None,
    mirror: picture_options.Mirror = False,
    columns: options.Columns = None,
    scheme: options.Scheme = "90-40-110",
    threshold: options.Threshold = 0.75,
    score: options.Score = "smoothed",
    *,
    stated: Stated,
) -> None:
    """Draw a grid of eyes by methods or models for a paper, and print its methods paragraph."""
    from fundus_core.api.papers import checked_display, results_of
    from fundus_core.cli.photographs import each_eye, with_part
    from fundus_core.export.files import figure_file
    from fundus_core.figures.paper import check_size, paper_figure
    from fundus_core.figures.plots import FORMATS
    from fundus_core.saliency.registry import select_methods
    from fundus_core.storage import write_whole
    from fundus_core.tasks.explanation import default_method, explain_many
    from fundus_core.text.doubts import doubt_sentences
    from fundus_core.text.paragraph import paragraph_of

    if (kind := out.suffix.lower()[1:]) not in FORMATS:
        raise FundusError("The name for --out must end in .png, .svg or .pdf.")
    display = {"scheme": scheme, "threshold": threshold, "score": score, "signed": signed}
    display |= {"layers": [name.capitalize() for name in layers]} if layers else {}
    checked_display(**display)
    models = options.chosen_models(model or [], stated, ensembles=True)
    methods = method or [default_method(models).id]
    entries, eyes = each_eye(paths, columns, turn, mirror, models, eye=eye)
    check_size(len(entries), max(len(models), 1) * len(select_methods(methods)))
    results = []
    for row, (known, found) in enumerate(eyes, 1):
        if isinstance(found, FundusError):
            raise FundusError(f"{known['file']}: {found}")
        print_line(f"Eye {row}: {with_part(known['file'], found.part)}", err=True)
        maps = explain_many(found, models or None, methods, options.pairs(changes), target=target)
        results += results_of(maps, **display)
    drawn = paper_figure(results, bare=bare, photographs=photographs, zoom=zoom)
    write_whole(out, figure_file(drawn, kind, results))
    for doubt in doubt_sentences(results):
        print_line(doubt, err=True)
    print_line(paragraph_of(results))
