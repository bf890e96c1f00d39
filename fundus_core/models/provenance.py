"""Where a model came from, in words, read off its card."""

from fundus_core.models.catalogue import Model


def origin(model: Model) -> str:
    if model.control == "untrained":
        return f"random weights, seed {model.card['seed']}"
    if model.statement:
        return str(model.card.get("start", "your own"))
    return model.download.repository if model.download else "distilled from ResNet50"


def trained_on(model: Model) -> str:
    return ", ".join(f"{n} of {name}" for name, n in model.card.get("trained_on", {}).items())
