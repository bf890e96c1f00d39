"""`fundus study` and `fundus findings`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fundus_core.cli import options
from fundus_core.cli.output import print_json, print_line
from fundus_core.cli.statement import Stated, with_statement

if TYPE_CHECKING:
    from fundus_core.study.files import Study


@with_statement
def study(
    paths: options.Paths,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new study, or one to extend.")],
    model: options.Models = None,
    method: options.Methods = None,
    changes: options.Settings = None,
    column: options.Columns = None,
    eyes: Annotated[
        int | None, typer.Option(min=1, help="Of each dataset, with the classes balanced.")
    ] = None,
    control_eyes: Annotated[
        int | None, typer.Option(min=0, help="How many of those also get both controls.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Chooses the eyes.")] = 0,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    known_answers: Annotated[
        bool | None,
        typer.Option(
            help="Also run the tests with a known answer, which rank the methods: on the first "
            "fold of each architecture, and --eyes or 60 eyes a test. "
            "They run by default for a model of your own.",
            show_default=False,
        ),
    ] = None,
    estimate: Annotated[
        bool, typer.Option("--estimate", help="Only say how long it takes.")
    ] = False,
    *,
    stated: Stated,
) -> None:
    """Score eyes x models x methods, all of each by default. After a kill, the same command goes on."""
    from fundus_core.api.entries import find_entries
    from fundus_core.api.studies import NEEDS, carry_out, ranks_methods, usual_methods
    from fundus_core.saliency.registry import select_methods
    from fundus_core.study.design import Design
    from fundus_core.study.files import Study

    models = options.chosen_models(model or ["all"], stated)
    known_answers = ranks_methods(models, known_answers)
    methods = select_methods(method or usual_methods(known_answers))
    design = Design(models, methods, options.pairs(changes), eyes, control_eyes, seed)
    entries = find_entries(paths, column, needs=NEEDS)
    carry_out(
        entries,
        design,
        Study(out),
        known_answers=known_answers,
        scheduler=scheduler,
        only_estimate=estimate,
    )
    if not estimate:
        print_line(f"Done. To see it: fundus app --study {out}", err=True)


def findings(
    folder: Annotated[Path, typer.Argument(metavar="STUDY", help="A study's folder.")],
    method: options.Methods = None,
    score: Annotated[str, typer.Option(help="paper, smoothed or per-area.")] = "paper",
    scheme: options.Scheme = "90-40-110",
    threshold: Annotated[float, typer.Option(help="0.5, 0.6, 0.75 or 0.9.")] = 0.75,
    as_json: options.AsJson = False,
) -> None:
    """Say what a study found. With --json, give every cell of its figures."""
    from fundus_core.saliency.registry import select_methods
    from fundus_core.study.files import Study
    from fundus_core.study.outdated import outdated_warning
    from fundus_core.study.reading import read_scores
    from fundus_core.text.findings import budget_note, main_findings

    scores = read_scores(Study(folder), score, scheme, threshold)
    of_ranking = outdated_warning(Study(folder), of_ranking=True)
    _print_ranking(Study(folder), of_ranking, as_json=as_json)
    if (warning := outdated_warning(Study(folder))) and warning != of_ranking:
        print_line(f"Warning about what follows: {warning}", err=True)
    (widest, _), *narrower = scores.scopes.items()
    scores = scores.part(methods=[each.id for each in select_methods(method)] if method else widest)
    scoring = {"score": score, "threshold": threshold, "scheme": scheme, "warning": warning}
    for figure in main_findings(scores):
        if as_json:
            for row in figure.rows():
                print_json({"figure": figure.title} | row | scoring)
        else:
            print_line(f"- **{figure.title}.** {figure.sentence} {figure.basis}")
    if note := budget_note(Study(folder).about(), scores.methods):
        print_line(note, err=as_json)
    for methods, eyes in [] if method else narrower:
        print_line(f"For {eyes:,} eyes, add: --method {' --method '.join(methods)}", err=True)


def _print_ranking(study: Study, warning: str | None, *, as_json: bool) -> None:
    from fundus_core.metrics.known_answers import SCORES
    from fundus_core.study.ranking import read_ranking
    from fundus_core.text import ranking as words

    rankings = [ranking for score in SCORES if (ranking := read_ranking(study, score))]
    if warning:
        print_line(f"Warning: {warning}", err=True)
    for ranking in rankings:
        for row in words.ranking_rows(ranking) if as_json else ():
            print_json(row | {"warning": warning})
        for line in () if as_json else words.ranking_lines(ranking):
            print_line(line)
    for ranking in rankings[:1]:
        notes = [f"{words.POINTS} {words.exclusions(ranking)} {words.basis(ranking)}"]
        for note in notes + words.gaps(ranking):
            print_line(f"- {note}", err=as_json)
