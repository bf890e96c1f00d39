"""How often a model's headlines proved right on test eyes, as benchmarks/reason.py measured it."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from fundus_core.locations import ROOT
from fundus_core.metrics.locating import RULE_VERSION
from fundus_core.models.model import Model
from fundus_core.saliency.registry import Method
from fundus_core.storage import write_whole

FILE = ROOT / "assets" / "track-record.json"
_FORMAT = 1


class Rate(NamedTuple):
    """A share of some cases, with its 95% interval."""

    share: float
    low: float
    high: float
    cases: int


TrackRecord = dict[str, Rate]


def track_record(model: Model, method: Method, file: Path = FILE) -> TrackRecord:
    """Give the rates by name. There are none unless these weights, method and rule were measured."""
    stored = json.loads(file.read_bytes()) if file.is_file() else {}
    if stored.get("about") != _about(method):
        return {}
    rates = stored["models"].get(model.digest, {}).get("rates", {})
    return {name: Rate(**rate) for name, rate in rates.items()}


def save_track_records(
    records: Mapping[Model, TrackRecord], method: Method, file: Path = FILE
) -> None:
    models = {
        model.digest: {"name": model.name, "rates": {k: x._asdict() for k, x in rates.items()}}
        for model, rates in records.items()
    }
    text = json.dumps({"about": _about(method), "models": models}, indent=1)
    write_whole(file, f"{text}\n".encode())


def _about(method: Method) -> dict[str, object]:
    return {
        "format": _FORMAT,
        "method": method.id,
        "method_version": method.family.version,
        "rule_version": RULE_VERSION,
    }
