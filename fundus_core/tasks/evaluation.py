"""Measure the models on photographs that they did not learn from."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from statistics import fmean
from typing import Any

import numpy as np
from tqdm import tqdm

from fundus_core.anatomy.finder import network_files
from fundus_core.anatomy.measures import vertical_cdr
from fundus_core.anatomy.outlines import dice
from fundus_core.anatomy.segmentation import segment
from fundus_core.anatomy.side import decide_side
from fundus_core.datasets.entry import Entry
from fundus_core.datasets.patients import patient_groups
from fundus_core.errors import FundusError, Refused, UnreadableFile
from fundus_core.locations import models_folders
from fundus_core.metrics.evaluation import SUFFIX, Evaluation, ModelRecord, ScoredEye
from fundus_core.models.catalogue import Model, catalogue
from fundus_core.photos.read import file_digest
from fundus_core.storage import read_card
from fundus_core.tasks.batch import read_eyes
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.prediction import Prediction, predict_each
from fundus_core.tasks.reading import open_case

Row = dict[str, Any]


def evaluate_classifiers(entries: list[Entry], models: list[Model]) -> Evaluation:
    fresh = unseen_labelled(entries, models)
    return evaluation_of(fresh, models, list(score_entries(tqdm(fresh, "Scoring"), models)))


def unseen_labelled(entries: list[Entry], models: list[Model]) -> list[Entry]:
    labelled = [entry for entry in entries if entry.is_labelled]
    if not labelled:
        raise FundusError(
            "No photograph here is labelled normal or glaucoma. Put them in folders with those "
            "names, or add a table with the columns file and diagnosis. If a table has other "
            "headers, assign its columns."
        )
    return unseen(labelled, [m.card for m in models])


def score_entries(entries: Iterable[Entry], models: list[Model]) -> Iterator[Prediction | None]:
    """None for a photograph that is unreadable or refused."""
    eyes = (eye if isinstance(eye, Eye) else None for _, eye in read_eyes(entries, find_side=False))
    return (prediction for _, prediction in predict_each(enumerate(eyes), models))


def evaluation_of(
    entries: list[Entry], models: list[Model], predictions: list[Prediction | None]
) -> Evaluation:
    pairs = list(zip(entries, predictions, strict=True))
    patients = iter(patient_groups([entry for entry, prediction in pairs if prediction]))
    return Evaluation(
        [
            ModelRecord(m.name, "-".join(filter(None, [m.family, m.control])), m.digest)
            for m in models
        ],
        [
            ScoredEye(
                entry.dataset or "other",
                entry.diagnosis == "glaucoma",
                next(patients) if prediction else -1,
                [float(f"{x:.9g}") for x in prediction.models.values()] if prediction else None,
            )
            for entry, prediction in pairs
        ],
    )


def saved_evaluations(*, controls: bool) -> list[Evaluation]:
    """Those in the models folders, each cut down to the models in use that it measured."""
    models = catalogue(controls=controls).values()
    in_use = {(model.name, model.digest) for model in models if bool(model.control) == controls}
    files = [file for folder in models_folders() for file in sorted(folder.glob(f"*{SUFFIX}"))]
    cut = (Evaluation.load(file).keeping(lambda m: (m.name, m.sha256) in in_use) for file in files)
    return [evaluation for evaluation in cut if evaluation.models]


def evaluate_anatomy(entries: list[Entry]) -> list[Row]:
    """For each dataset, the means over its photographs. A refused one counts as a miss."""
    rows, datasets = [], defaultdict(list)
    for entry in unseen(entries, map(read_card, network_files())):
        datasets[entry.dataset or "other"].append(entry)
    for dataset, members in datasets.items():
        values: dict[str, list[float]] = defaultdict(list)
        for entry in tqdm(members, dataset):
            for name, value in _judge_anatomy(entry).items():
                values[name].append(value)
        counts = {"eyes": len(members), "with_side": len(values.get("side_right", []))}
        rows.append({"dataset": dataset, **counts, **{k: fmean(v) for k, v in values.items()}})
    return rows


def _judge_anatomy(entry: Entry) -> dict[str, float]:
    try:
        photograph = open_case(Entry(entry.path)).photograph
        first = segment(photograph, drawn=None)[0]
        if isinstance(first, Refused):
            raise first
    except (UnreadableFile, Refused):
        misses = ["centre_found", "dice_disc", "dice_cup"] if entry.drawing else []
        return {"refused": 1} | dict.fromkeys(misses + ["side_right"] * bool(entry.side), 0)
    found, p_right = first.outlines, first.p_right
    values: dict[str, float] = {"refused": 0, "side_unsure": not decide_side(p_right=p_right).side}
    values["seems_turned"] = bool(first.turned)
    if entry.side:
        values["side_right"] = (p_right > 0.5) == (entry.side == "OD")
    if entry.drawing:
        drawn = entry.drawing.read(photograph, "dataset")
        values["centre_found"] = bool(
            np.linalg.norm(found.center - drawn.center) < drawn.diameter / 4
        )
        values["dice_disc"] = dice(found.disc, drawn.disc)
        if drawn.cup is not None:
            values["dice_cup"] = 0 if found.cup is None else dice(found.cup, drawn.cup)
            values["vcdr_error"] = abs((vertical_cdr(found) or 0) - (vertical_cdr(drawn) or 0))
    return values


def unseen(entries: list[Entry], cards: Iterable[dict[str, Any]]) -> list[Entry]:
    seen = {digest for card in cards for digest in card.get("seen", [])}

    def is_new(entry: Entry) -> bool:
        with suppress(UnreadableFile):
            return file_digest(entry.path) not in seen
        return True

    if fresh := list(filter(is_new, entries)):
        return fresh
    raise FundusError("The models have learned from every usable photograph here. Give others.")
