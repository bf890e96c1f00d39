"""A model's card in plain words."""

from scipy.special import expit

from fundus_core.models.model import Model

LIMITS = (
    "The score is not a patient's risk. A model that learned from one small research set does worse "
    "on other cameras. The paper's hospital photographs were of open-angle glaucoma, without tilted or "
    "hypoplastic discs, other eye disease, over 5 D of refractive error or over 3 D of astigmatism, "
    "and its models did strikingly badly on G1020, its one set of unselected routine photographs. "
    "Expect the same here."
)
FITS = {
    "stretch": "stretched to fit",
    "pad": "padded with black",
    "crop": "cut to its middle",
    "field": "cut to its lit field",
}
_SLIGHT = 0.5  # in logits
_SHIPPED_TERMS = (
    "For research and education only, as the terms of RIM-ONE DL (Fumero Batista et al. 2020) require. "
    "Its file names do not reveal patients, so one person may be in both its training and its test set."
)
_DIFFERENCE = (
    "The paper retrains the whole of an ImageNet network for 450 epochs, on other photographs. Here "
    "the folds share one fixed base, and each trains only the classifying head and small changes to "
    "the last stage. The folds therefore agree more than separately trained networks would. The "
    "training favours the disc, so a map that lies on the disc is no discovery. Where on the disc it "
    "lies is learned."
)


def stated_note(model: Model) -> str:
    """Say what was stated about a user's model. The result is empty for any other."""
    if model.kind == "elsewhere":
        return f"As stated, the map covers {input_phrase(model)}."
    if not model.stated:
        return ""
    spec = model.spec
    stated = {
        "classes": ", ".join(spec.classes),
        "input": input_phrase(model),
        "preprocessing": spec.preprocessing,
        "channel": spec.channel,
        "activation": spec.activation,
        "CAM layer": spec.cam_layer,
        "mean colour": spec.mean_colour,
    }
    said = "; ".join(f"{name}: {value}" for name, value in stated.items() if value)
    return f"Stated for {model.group if not model.in_memory else model.title}: {said}."


def sample_note(before: float, after: float) -> str:
    """Say how a model scores the sample, from its margins before and after the cup is enlarged."""
    return (
        f"Its score for glaucoma is {expit(before):.3f} on the healthy sample, and {expit(after):.3f} "
        "with the cup enlarged."
    ) + (
        " It hardly answers to the cup, so this says little about the order of its classes. Measure "
        "it under Check on my camera."
    ) * (abs(after - before) < _SLIGHT)


def input_phrase(model: Model) -> str:
    (rows, columns), _, fit = model.input
    size = f"{rows} pixels a side" if rows == columns else f"{rows} pixels high and {columns} wide"
    return f"the whole photograph, {FITS[fit]}, {size}" if fit else f"a square on the disc, {size}"


def card_lines(model: Model) -> dict[str, str]:
    """Describe a model, by heading. The values may quote a user's files."""
    lines = {"Input": f"{input_phrase(model).capitalize()}."}
    if colour := model.input.mean_colour:
        red, green, blue = (f"{level:.0f}" for level in colour)
        lines["Input"] += (
            f" Its mean colour is scaled to red {red}, green {green} and blue {blue}, which undoes "
            "exposure and colour casts."
        )
    if model.kind == "own":
        origin_note = "Your own model. It does not vote with the others."
        return lines | {"Origin": origin_note, "Stated": stated_note(model), "Limits": LIMITS}
    card, is_papers = model.card, model.backend == "keras"
    if model.kind == "untrained":
        return lines | {"Origin": f"A control that has learned nothing: {origin(model)}."}
    validation = card["validation"]
    lines["Fold"] = (
        f"Fold {model.fold} of {card['recipe']['folds']}. The training photographs were split into "
        "that many parts, and each fold is a model that learned from all but one of them."
    )
    lines["Base"] = _base(model)
    lines["Trained on"] = f"{trained_on(model)}." + (
        f" Half of each class's labels were flipped, and it fits {card['fit']:.0%} of the result."
        if model.control
        else ""
    )
    lines["Validation"] = (
        f"AUC {validation['auc']:.3f} and balanced accuracy {validation['balanced_accuracy']:.3f} on "
        f"{validation['eyes']} eyes. That is optimistic, because "
        + ("they chose the epoch." if is_papers else "the base saw them, without their labels.")
    )
    lines["Against the paper"] = (
        f"The paper's recipe, for {card['recipe']['top_epochs']} + {card['recipe']['epochs']} epochs "
        f"(the paper: 200 + 250), kept at epoch {card['epoch']}. The augmentation's ranges are ours."
        if is_papers
        else _DIFFERENCE
    )
    return lines | {"Limits": LIMITS} | ({"Terms": _SHIPPED_TERMS} if model.is_shipped else {})


def origin(model: Model) -> str:
    """Say which weights a model started from."""
    if model.kind == "untrained":
        return f"random weights, seed {model.card['seed']}"
    if model.backend != "shared_trunk":
        return str(model.card.get("start", "your own"))
    return model.download.repository if model.download else "distilled from ResNet50"


def trained_on(model: Model) -> str:
    return ", ".join(f"{n} of {name}" for name, n in model.card.get("trained_on", {}).items())


def _base(model: Model) -> str:
    if model.backend == "keras":
        return f"{origin(model)}."
    start = (
        f"ImageNet weights from {origin(model)}, adapted"
        if model.download
        else "No ImageNet weights: it learned to imitate the ResNet50 base, and was taught"
    )
    return f"{start} to outline disc and cup on the training set. It never saw a diagnosis."
