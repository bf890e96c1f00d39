"""What a paper needs of several explanations: a figure, their agreement and a methods paragraph."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from fundus_core.anatomy.sectors import scheme_named
from fundus_core.errors import FundusError
from fundus_core.metrics.ranks import Ranks, agreement_table
from fundus_core.metrics.sector_scores import SCORES, check_threshold
from fundus_core.tasks.explanation import Explanation
from fundus_core.tasks.result import LAYERS, Display, Result, layers_for
from fundus_core.text.paragraph import paragraph_of
from fundus_core.text.results import map_title

if TYPE_CHECKING:
    from fundus_core.figures.plots import Plot

Explanations = Explanation | Iterable[Explanation]


def figure(
    explanations: Explanations,
    *,
    bare: bool = False,
    photographs: bool = True,
    zoom: bool = False,
    labels: Sequence[str] = (),
    **display: Any,
) -> Plot:
    """Draw maps as a grid, with a row for each eye and a column for each method or model.

    Parameters
    ----------
    explanations : Explanation, or several
        From `explain`, `explain_many` or `own_map`.
    bare : bool
        Leave out all text and margins. Only a simulated eye keeps its stamp.
    photographs : bool
        Start each row with the clean photograph.
    zoom : bool
        Show only the disc of a map of the whole photograph.
    labels : list of str
        The rows' names. By default the eyes are numbered.
    **display
        `layers` (some of "Map", "Strongest", "Disc", "Cup", "Sectors" and "Red-free"), `opacity`,
        `signed`, and the `score`, `threshold` and `scheme` of the sector scores.

    Returns
    -------
    matplotlib.figure.Figure
        Its `savefig` writes PNG, SVG or PDF.

    Examples
    --------
    >>> maps = explain_many(read_eye(photo), keras_file, ["gradcam", "grad"])
    >>> len(figure(maps, bare=True).axes)
    3
    """
    from fundus_core.figures.paper import paper_figure

    results = results_of(explanations, **display)
    return paper_figure(results, bare=bare, photographs=photographs, zoom=zoom, labels=labels)


def methods_paragraph(explanations: Explanations, **display: Any) -> str:
    """Write how maps were made and scored, for a paper's methods section.

    Parameters
    ----------
    explanations : Explanation, or several
    **display
        The `score`, `threshold` and `scheme` that you report, as for `figure`.

    Returns
    -------
    str

    Examples
    --------
    >>> "Grad-CAM (Selvaraju" in methods_paragraph(explain(read_eye(photo), keras_file, "gradcam"))
    True
    """
    return paragraph_of(results_of(explanations, **display))


def agreement(explanations: Iterable[Explanation], **display: Any) -> pd.DataFrame:
    """Measure how alike each two maps of an eye rank the seven regions.

    Parameters
    ----------
    explanations : several Explanation
        Of one eye or of many.
    **display
        `score`, `threshold` and `scheme` as for `figure`, and `per_area` to divide each region's
        score by its area. Use that when maps of crops and of whole photographs are compared.

    Returns
    -------
    DataFrame
        For each ordered pair: the mean Spearman's `rho`, what `area_only` would give, and the
        number of `eyes`. Empty maps are left out.

    Examples
    --------
    >>> table = agreement(explain_many(read_eye(photo), keras_file, ["grad", "guided"]))
    >>> list(table.columns), len(table)
    (['row', 'column', 'rho', 'area_only', 'eyes'], 2)
    """
    by_eye: dict[object, dict[str, Any]] = {}
    for result in results_of(explanations, **display):
        each = result.explanation
        of_eye = by_eye.setdefault((each.eye.photograph.digest, each.eye.part), {})
        if (title := map_title(each.method, each.model)) in of_eye:
            raise FundusError(f"Two maps of one eye are both called {title}.")
        of_eye[title] = result.ranks()
    return mean_agreement(by_eye.values())


def mean_agreement(by_eye: Iterable[Mapping[str, Ranks | None]]) -> pd.DataFrame:
    pairs = pd.concat(map(agreement_table, by_eye)).query("row != column")
    means = {
        "rho": ("value", "mean"),
        "area_only": ("area_only", "mean"),
        "eyes": ("value", "count"),
    }
    return pairs.groupby(["row", "column"], as_index=False, sort=False).agg(**means)


def results_of(explanations: Explanations, **choices: Any) -> list[Result]:
    """Score explanations. Unless layers are chosen, each gets those that suit its method."""
    display = checked_display(**choices)
    listed = [explanations] if isinstance(explanations, Explanation) else list(explanations)
    if not listed:
        raise FundusError("Give at least one explanation.")
    return [
        Result.of(
            x, replace(display, layers=choices.get("layers", layers_for(x.method, x.model)[:-1]))
        )
        for x in listed
    ]


def checked_display(**choices: Any) -> Display:
    display = Display(**choices)
    scheme_named(display.scheme)
    check_threshold(display.threshold)
    if display.score not in SCORES:
        raise FundusError(f"The score is {' or '.join(SCORES)}, not {display.score!r}.")
    if unknown := {*display.layers} - {*LAYERS}:
        raise FundusError(f"There is no layer {min(unknown)!r}. Choose from {', '.join(LAYERS)}.")
    if not 0 <= display.opacity <= 1:
        raise FundusError("The opacity lies between 0 and 1.")
    return display
