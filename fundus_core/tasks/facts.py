"""An eye and its prediction as rows of plain values, for JSON and CSV."""

from collections.abc import Collection, Iterable
from typing import Any

from fundus_core.anatomy.sectors import DEFAULT_SCHEME, SCHEMES
from fundus_core.datasets.entry import Entry
from fundus_core.metrics.locating import Location
from fundus_core.models.catalogue import Model
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.prediction import Prediction

Row = dict[str, Any]
_COLUMNS = "file p_glaucoma eye eye_source outlines disc_x disc_y disc_diameter vcdr rim_order"
_LATER_COLUMNS = (
    "error call part eye_question orientation_question say_glaucoma thinnest_rim scheme simulated "
    "patient visit"
)


def entry_facts(entry: Entry) -> Row:
    """Give what a table or a dataset says of a photograph. A DICOM file's tags are never among it."""
    return {"patient": entry.patient, "visit": entry.visit, "columns": dict(entry.columns)}


def carried_headers(entries: Iterable[Entry], taken: Collection[str]) -> dict[str, str]:
    """Give the name in a CSV file of each of the user's own columns. None replaces a `taken` one."""
    headers = dict.fromkeys(header for entry in entries for header, _ in entry.columns)
    reserved = {name.lower() for name in taken}
    return {x: f"{x} (your table)" if x.lower() in reserved else x for x in headers}


def carried_cells(facts: Row, headers: dict[str, str]) -> Row:
    return {headers[header]: cell for header, cell in facts["columns"].items()}


def eye_facts(eye: Eye) -> Row:
    return {
        "eye": eye.side,
        "eye_source": eye.laterality.source,
        "eye_question": eye.laterality.question,
        "orientation_question": eye.orientation_question,
        "part": eye.part,
        "outlines": eye.outlines.source,
        "disc_center": eye.outlines.center.round(1).tolist(),
        "disc_diameter": round(eye.outlines.diameter, 1),
        "vcdr": None if eye.vcdr is None else round(eye.vcdr, 3),
        "simulated": eye.is_simulated,
    }


def rim_facts(eye: Eye) -> Row:
    rim = eye.rim()
    widths = rim and {name: round(width, 4) for name, width in rim.sectors.items()}
    thinnest = {name: each.thinnest for name in SCHEMES if (each := eye.rim(name))}
    return {"rim": widths, "rim_order": rim and rim.order, "thinnest_by_scheme": thinnest or None}


def prediction_facts(prediction: Prediction) -> Row:
    return {
        "p_glaucoma": prediction.p_glaucoma,
        "call": prediction.call,
        "models": prediction.models,
        "say_glaucoma": prediction.calls["glaucoma"],
    }


def location_facts(location: Location | None) -> Row:
    """Say where the evidence for glaucoma lies, with each quadrant's share of that on the rim."""
    if location is None:
        return {}
    shares = {f"share_{name}": round(x, 4) for name, x in location.quadrants.items()}
    return {"evidence": named_place(location), **shares}


def named_place(location: Location) -> str:
    place = {"outside": "outside the disc", "cup": "in the cup", "poles": "superior and inferior"}
    return place.get(location.extent) or location.leader or location.direction or location.extent


def table_columns(models: list[Model]) -> list[str]:
    return [*_COLUMNS.split(), *(model.name for model in models), *_LATER_COLUMNS.split()]


def flattened(facts: Row, scheme: str = DEFAULT_SCHEME) -> Row:
    """Add a key for each of `table_columns` that is known. The thinnest rim is that of `scheme`."""
    center = dict(zip(("disc_x", "disc_y"), facts.get("disc_center", ()), strict=False))
    thinnest = facts.get("thinnest_by_scheme")
    rim = {"thinnest_rim": thinnest[scheme], "scheme": scheme} if thinnest else {}
    place: Row = facts.get("location_by_scheme", {}).get(scheme, {})
    return facts | facts.get("models", {}) | center | rim | place
