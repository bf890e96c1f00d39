"""Measure the models on photographs that they did not learn from."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from tqdm import tqdm

from fundus_core.anatomy.finder import network_files
from fundus_core.anatomy.measures import vertical_cdr
from fundus_core.anatomy.outlines import dice
from fundus_core.anatomy.side import decide_side
from fundus_core.datasets.entry import Entry
from fundus_core.errors import FundusError, Refused, UnreadableFile
from fundus_core.networks.catalogue import Model
from fundus_core.photos.read import file_digest
from fundus_core.pipeline.batch import read_eyes
from fundus_core.pipeline.eye import examine, open_case
from fundus_core.pipeline.prediction import predict
from fundus_core.storage import read_card
from fundus_core.training.metrics import classification_metrics

Row = dict[str, Any]


def evaluate_classifiers(entries: list[Entry], models: list[Model]) -> list[Row]:
    """For each dataset: a row for each model, their mean, and the mean of their scores."""
    labelled = [entry for entry in entries if entry.diagnosis in ("normal", "glaucoma")]
    names = [model.name for model in models]
    rows = []
    for dataset, members in _unseen(labelled, [model.path for model in models]).items():
        judged = [
            (entry.diagnosis == "glaucoma", list(predict(eye, names).models.values()))
            for entry, eye in read_eyes(tqdm(members, dataset), find_side=False)
            if not isinstance(eye, FundusError)
        ]
        labels, scores = np.array([label for label, _ in judged]), np.array([s for _, s in judged])
        if len(set(labels)) < 2:
            raise FundusError(f"{dataset} needs normal and glaucoma eyes that can be judged.")
        each = [classification_metrics(labels, column) for column in scores.T]
        results = dict(zip(names, each, strict=True))
        if len(models) > 1:
            results["mean of these"] = {key: fmean(one[key] for one in each) for key in each[0]}
            results["together"] = classification_metrics(labels, scores.mean(axis=1))
        counts = {"eyes": len(judged), "refused": len(members) - len(judged)}
        rows += [{"dataset": dataset, "model": n, **counts, **m} for n, m in results.items()]
    return rows


def evaluate_anatomy(entries: list[Entry]) -> list[Row]:
    """For each dataset, the means over its photographs. A refused one counts as a miss."""
    rows = []
    for dataset, members in _unseen(entries, network_files()).items():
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
        found, p_right = examine(photograph.pixels, drawn=None)
    except (UnreadableFile, Refused):
        misses = ["centre_found", "dice_disc", "dice_cup"] if entry.drawing else []
        return {"refused": 1} | dict.fromkeys(misses + ["side_right"] * bool(entry.side), 0)
    values: dict[str, float] = {"refused": 0, "side_unsure": not decide_side(p_right=p_right).side}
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


def _unseen(entries: list[Entry], model_files: Iterable[Path]) -> dict[str, list[Entry]]:
    seen = {digest for path in model_files for digest in read_card(path)["seen"]}
    datasets = defaultdict(list)
    for entry in entries:
        with suppress(UnreadableFile):
            if file_digest(entry.path) in seen:
                continue
        datasets[entry.dataset or "other"].append(entry)
    if not datasets:
        raise FundusError(
            "There are no labelled photographs here that the models have not learned."
        )
    return datasets
