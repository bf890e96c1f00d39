"""Measure the disc finder and the segmenter on photographs that they did not learn from."""

from collections import defaultdict
from statistics import fmean

import numpy as np
from tqdm import tqdm

from fundus_core.anatomy.finder import network_files
from fundus_core.anatomy.measures import vertical_cdr
from fundus_core.anatomy.outlines import dice
from fundus_core.anatomy.segmentation import segment
from fundus_core.anatomy.side import decide_side
from fundus_core.datasets.entry import Entry
from fundus_core.errors import Refused, UnreadableFile
from fundus_core.metrics.evaluation import UNNAMED, Row
from fundus_core.storage import read_card
from fundus_core.tasks.evaluation import file_identity, unseen
from fundus_core.tasks.reading import open_case


def evaluate_anatomy(entries: list[Entry]) -> list[Row]:
    """Average over each dataset's photographs. Copies count once, and a refusal as a miss."""
    rows, datasets = [], defaultdict(list)
    once: dict[str, Entry] = {}
    for entry in unseen(entries, map(read_card, network_files())):
        if once.setdefault(file_identity(entry), entry) is entry:
            datasets[entry.dataset or UNNAMED].append(entry)
    for dataset, members in datasets.items():
        values: dict[str, list[float]] = defaultdict(list)
        for entry in tqdm(members, dataset):
            for name, value in _measure(entry).items():
                values[name].append(value)
        counts = {"eyes": len(members), "with_side": len(values.get("side_right", []))}
        rows.append({"dataset": dataset, **counts, **{k: fmean(v) for k, v in values.items()}})
    return rows


def _measure(entry: Entry) -> dict[str, float]:
    try:
        photograph = open_case(Entry(entry.path)).photograph
        first = segment(photograph, drawn=None)[0]
        if isinstance(first, Refused):
            raise first
    except UnreadableFile, Refused:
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
