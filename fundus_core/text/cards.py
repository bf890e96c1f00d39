"""A model's card in plain words."""

from fundus_core.models.catalogue import Model
from fundus_core.models.provenance import origin, trained_on

LIMITS = (
    "The score is not a patient's risk. A model that learned from one small research set does worse "
    "on other cameras. The paper's hospital photographs were of open-angle glaucoma, without tilted or "
    "hypoplastic discs, other eye disease, over 5 D of refractive error or over 3 D of astigmatism, "
    "and its models did strikingly badly on G1020, its one set of unselected routine photographs. "
    "Expect the same here."
)
_SHIPPED_TERMS = (
    "For research and education only, as the terms of RIM-ONE DL (Fumero Batista et al. 2020) require. "
    "Its file names do not reveal patients, so one person may be in both its training and its test set."
)
_DIFFERENCE = (
    "The paper fine-tunes all of an ImageNet network for 450 epochs, on other photographs. Here the "
    "folds share one frozen base, and each trains low-rank changes to the last stage, and the top. So "
    "sister folds agree more than separately trained networks would. The base's outlines and a window "
    "on the top favour the disc: that a map lies on the disc is no discovery, but where on it is learned."
)


def card_lines(model: Model) -> dict[str, str]:
    """By heading. The values may quote a user's files."""
    lines = {"Input": f"A square on the disc, {model.size} pixels a side."}
    if colour := model.input.mean_colour:
        red, green, blue = (f"{level:.0f}" for level in colour)
        lines["Input"] += (
            f" Its mean colour is scaled to red {red}, green {green} and blue {blue}, which undoes "
            "exposure and colour casts."
        )
    if model.architecture is None and model.statement:
        stated = f"Preprocessing: {model.statement.preprocessing}."
        return lines | {"Origin": f"Your own Keras file. {stated}", "Limits": LIMITS}
    card = model.card
    if model.control == "untrained":
        return lines | {"Origin": f"A control that has learned nothing: {origin(model)}."}
    validation = card["validation"]
    lines["Base"] = _base(model)
    lines["Trained on"] = f"{trained_on(model)}." + (
        f" Half of each class's labels were flipped, and it fits {card['fit']:.0%} of the result."
        if model.control
        else ""
    )
    lines["Validation"] = (
        f"AUC {validation['auc']:.3f} and balanced accuracy {validation['balanced_accuracy']:.3f} on "
        f"{validation['eyes']} eyes. That is optimistic, because "
        + (
            "they chose the epoch."
            if model.statement
            else "the base saw them, without their labels."
        )
    )
    lines["Against the paper"] = (
        f"The paper's recipe, for {card['recipe']['top_epochs']} + {card['recipe']['epochs']} epochs "
        f"(the paper: 200 + 250), kept at epoch {card['epoch']}. The augmentation's ranges are ours."
        if model.statement
        else _DIFFERENCE
    )
    return lines | {"Limits": LIMITS} | ({"Terms": _SHIPPED_TERMS} if model.is_shipped else {})


def _base(model: Model) -> str:
    if model.statement:
        return f"{origin(model)}."
    start = (
        f"ImageNet weights from {origin(model)}, adapted"
        if model.download
        else "No ImageNet weights: it learned to imitate the ResNet50 base, and was taught"
    )
    return f"{start} to outline disc and cup on the training set. It never saw a diagnosis."
