"""Run a study, for the API and for `fundus study`."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from fundus_core.api.entries import Paths, find_entries, say
from fundus_core.api.study_report import StudyReport
from fundus_core.datasets.entry import Entry
from fundus_core.models.catalogue import Model, ModelNames, select_models
from fundus_core.saliency.registry import select_methods
from fundus_core.study import running
from fundus_core.study.design import Design
from fundus_core.study.files import Study
from fundus_core.study.known_running import run_known_answers
from fundus_core.study.ranking import update_standings
from fundus_core.tasks.own_checks import warn_if_backwards
from fundus_core.text.ranking import gaps, headline

NEEDS = ("diagnosis", "side", "patient", "drawing")


def run_study(
    paths: Paths,
    out: str | os.PathLike[str],
    models: ModelNames = "all",
    methods: str | Iterable[str] | None = None,
    settings: Mapping[str, object] | None = None,
    *,
    eyes: int | None = None,
    control_eyes: int | None = None,
    known_answers: bool | None = None,
    seed: int = 0,
    columns: Mapping[str, str] | None = None,
) -> StudyReport:
    """Score many eyes with several models and methods. After an interruption, the same call goes on.

    Parameters
    ----------
    paths : path, or several
        Photographs, or folders of them.
    out : path
        The folder of a new study, or of one to extend.
    models, methods, settings
        As for `explain_many`. The default is the twenty, with the paper's nine methods.
    eyes, control_eyes : int, optional
        How many eyes of each dataset to take, and how many of those also get the controls.
    known_answers : bool, optional
        Whether to run the tests that rank the methods. By default they run for a model of your own.
    seed : int
        Chooses the eyes.
    columns : dict, optional
        A table's headers by role, such as {"diagnosis": "Dx"}.

    Returns
    -------
    StudyReport
        As from `open_study`.

    Examples
    --------
    >>> study = run_study(labelled_folder, new_folder, keras_file, "grad", eyes=2, known_answers=False)
    >>> list(study.to_frame()["control"].unique())
    ['', 'untrained']
    """
    chosen = select_models(models)
    known_answers = ranks_methods(chosen, known_answers)
    named = select_methods(methods or usual_methods(known_answers))
    design = Design(chosen, named, settings or {}, eyes, control_eyes, seed)
    assigned = [f"{role}={header}" for role, header in (columns or {}).items()]
    entries = find_entries(paths, assigned, needs=NEEDS)
    carry_out(entries, design, Study(Path(out)), known_answers=known_answers)
    return StudyReport(Study(Path(out)))


def ranks_methods(models: list[Model], asked: bool | None) -> bool:
    return any(model.kind == "own" for model in models) if asked is None else asked


def usual_methods(known_answers: bool) -> list[str]:
    return ["all", *["hirescam"] * known_answers]


def carry_out(
    entries: list[Entry],
    design: Design,
    study: Study,
    *,
    known_answers: bool,
    scheduler: str | None = None,
    only_estimate: bool = False,
) -> None:
    """Compute what the study lacks, and end with the ranking of the methods, if there is one."""
    warn_if_backwards(design.models)
    running.run_study(entries, design, study, say, scheduler=scheduler, only_estimate=only_estimate)
    if known_answers:
        results = study.known_answers
        run_known_answers(
            entries, design, results, say, scheduler=scheduler, only_estimate=only_estimate
        )
    if not only_estimate and (ranking := update_standings(study)):
        for line in [*gaps(ranking), headline(ranking)]:
            say(line)
