"""Results as rows for JSON and CSV. Every row says what its numbers are, and gives their doubts."""

from collections.abc import Iterable

from fundus_core.anatomy.sectors import REGIONS
from fundus_core.metrics.locating import half_of
from fundus_core.metrics.sector_scores import SCORES
from fundus_core.tasks.facts import Row, eye_facts
from fundus_core.tasks.result import Result
from fundus_core.text.cards import stated_note
from fundus_core.text.doubts import doubt_sentences
from fundus_core.text.results import accuracy_note, settings_list, summary

_LABELS = "model method settings explained_class score threshold scheme eye part outlines doubts"
_LABELLED_SHARES = [f"{kind}_{region}" for kind in (*SCORES, "chance") for region in REGIONS]
_STRENGTHS = [f"strength_{region}" for region in REGIONS]
SCORE_COLUMNS = list(
    dict.fromkeys(
        [
            *("eye", "model", "method", "p_glaucoma", "pixels", *REGIONS, "call", "estimate"),
            *("leader", "shown_score", *_LABELS.split(), *_LABELLED_SHARES, "simulated"),
            *("half", "extent", "direction", "p_restored", *_STRENGTHS, "vcdr", "summary"),
            *("precision", "stated"),
        ]
    )
)


def result_facts(result: Result) -> Row:
    """Give the record that `fundus explain --json` prints. `sectors` is always the paper's score."""
    explanation, display, scores = result.explanation, result.display, result.scores
    location, restored = result.location, result.restoration
    has_model = explanation.model.kind != "elsewhere"
    return eye_facts(explanation.eye) | {
        "model": explanation.model.name,
        "method": explanation.method.id,
        "settings": explanation.settings,
        "precision": explanation.precision,
        "stated": explanation.model.stated,
        "p_glaucoma": explanation.p_glaucoma if has_model else None,
        "call": explanation.call if has_model else None,
        "classes": explanation.classes,
        "explained_class": explanation.explained_class if has_model else None,
        "seconds": round(explanation.progress.seconds, 3),
        "empty": explanation.is_empty,
        "estimate": "estimate" in result.doubts,
        "notes": explanation.notes,
        "scheme": display.scheme,
        "threshold": display.threshold,
        "sectors": scores and scores.paper.regions,
        "pixels": scores and scores.paper.pixels,
        "smoothed": scores and scores.smoothed.regions,
        "smoothed_pixels": scores and scores.smoothed.pixels,
        "chance": scores and scores.chance,
        "shown_score": display.score,
        "leader": result.leader,
        "half": location.half if location else half_of(result.leader),
        "extent": location and location.extent,
        "direction": location and location.direction,
        "strength": location and location.strength,
        "logits": location and location.logits,
        "quadrants": (location and location.quadrants) or None,
        "restored": restored and restored.thin,
        "p_restored": restored and restored.p_glaucoma,
        "models": explanation.votes and explanation.votes.models,
        "summary": f"{summary(result)} {accuracy_note(explanation)}".strip(),
        "doubts": dict(zip(result.doubts, doubt_sentences([result]), strict=True)),
    }


def score_row(result: Result, score: str | None = None) -> Row:
    """Give a row of SCORE_COLUMNS. Its plain columns T to B hold `score`, or else the one shown."""
    row = result_facts(result) | labels([result]) | {"score": score or result.display.score}
    if scores := result.scores:
        shares = getattr(scores, row["score"])
        kinds = {kind: getattr(scores, kind).regions for kind in SCORES} | {"chance": scores.chance}
        row |= shares.regions | {"pixels": shares.pixels}
        row |= {f"{kind}_{region}": kinds[kind][region] for kind in kinds for region in REGIONS}
    if result.location:
        row |= dict(zip(_STRENGTHS, result.location.strength.values(), strict=True))
    return {column: row.get(column) for column in SCORE_COLUMNS}


def labels(results: list[Result]) -> Row:
    """Give the columns that say what a number from these results of one eye is, and its doubts."""
    explanations, display = [result.explanation for result in results], results[0].display
    eye = explanations[0].eye
    return {
        "model": _each_once(x.model.name for x in explanations),
        "method": _each_once(x.method.id for x in explanations),
        "settings": _each_once(map(settings_list, explanations)),
        "precision": _each_once(x.precision for x in explanations),
        "explained_class": _each_once(
            x.explained_class for x in explanations if x.model.kind != "elsewhere"
        ),
        "stated": _each_once(stated_note(x.model) for x in explanations),
        "score": display.score,
        "threshold": display.threshold,
        "scheme": display.scheme,
        "eye": eye.side,
        "part": eye.part,
        "outlines": eye.outlines.source,
        "simulated": eye.is_simulated,
        "doubts": " ".join(doubt_sentences(results)),
    }


def rho_row(rho: float, area_only: float, results: list[Result]) -> Row:
    """Give a rank correlation that involves these results, with its labels."""
    numbers = {"rho": round(rho, 6), "area_only": round(area_only, 6)}
    return numbers | {"divided_by_area": results[0].display.per_area} | labels(results)


def _each_once(texts: Iterable[str]) -> str:
    return "; ".join(dict.fromkeys(filter(None, texts)))
