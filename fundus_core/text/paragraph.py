"""A paragraph for a paper's methods section, from the settings of its results."""

from collections.abc import Iterable, Sequence

from fundus_core import __version__
from fundus_core.anatomy.sectors import SCHEMES
from fundus_core.models.model import Model
from fundus_core.tasks.explanation import Explanation
from fundus_core.tasks.result import Result
from fundus_core.text.cards import input_phrase, stated_note, trained_on
from fundus_core.text.results import settings_list
from fundus_core.text.words import listed

_SOURCES = {
    "gradcam": "Selvaraju et al. 2017",
    "scorecam": "Wang et al. 2020",
    "occlusion": "Zeiler and Fergus 2014",
    "intgrad": "Sundararajan et al. 2017",
    "grad": "Simonyan et al. 2014",
    "guided": "Springenberg et al. 2015",
    "smoothgrad": "Smilkov et al. 2017",
    "smoothgrad2": "Hooker et al. 2019",
    "vargrad": "Adebayo et al. 2018",
    "hirescam": "Draelos and Carin 2020",
    "gradcampp": "Chattopadhay et al. 2018",
    "layercam": "Jiang et al. 2021",
}
_OUTLINED = {
    "model": "by the software's segmentation network",
    "dataset": "by the dataset's makers",
    "user": "by the authors",
    "corrected": "by hand, from the segmentation network's outlines",
}


def paragraph_of(results: Sequence[Result]) -> str:
    explanations, display = [x.explanation for x in results], results[0].display
    ours = [x for x in explanations if x.model.kind != "elsewhere"]
    eyes = list(dict.fromkeys(x.eye for x in explanations))
    sentences = [
        f"Saliency maps of {len(eyes)} fundus photograph{'s' * (len(eyes) > 1)} were analysed with "
        f"fundus-saliency {__version__}."
    ]
    if simulated := sum(eye.is_simulated for eye in eyes):
        sentences.append(f"In {simulated} of them the rim was edited, so the eye is simulated.")
    if ours:
        classes = (x.model.target and f"the class {x.model.target}" for x in ours)
        explained = _once(name or "the class that the model predicted" for name in classes)
        sentences.append(
            f"Maps were computed by {_once(map(_method, ours))}, for the log-odds of {explained}."
        )
    sentences += dict.fromkeys(_model(x.model) for x in explanations)
    if any("estimate" in x.doubts for x in results):
        sentences.append("Score-CAM was estimated from a subset of its masks.")
    angles = SCHEMES[display.scheme].edges
    sentences.append(
        f"The optic disc and cup were outlined {_once(_OUTLINED[x.outlines.source] for x in eyes)}. "
        f"The disc was divided into six sectors, with edges at {listed(map(str, angles))} degrees "
        "from the temporal side, counted upwards."
    )
    if any(x.location for x in results):
        sentences.append(
            "HiResCAM's maps kept their sign, and a sector's evidence was the map's mean over its rim."
        )
    if not all(x.location for x in results):
        blur = ", after a Gaussian blur with a sigma of 1/21 of the disc's diameter,"
        sentences.append(
            f"A region's score was its share of the pixels that{blur * (display.score == 'smoothed')} "
            f"exceeded {display.threshold:.0%} of the map's maximum."
        )
    return " ".join(sentences)


def _method(explanation: Explanation) -> str:
    rounded = "" if explanation.precision == "float32" else f"in {explanation.precision}"
    details = _SOURCES.get(explanation.method.id), settings_list(explanation), rounded
    said = "; ".join(filter(None, details))
    return explanation.method.title + f" ({said})" * bool(said)


def _model(model: Model) -> str:
    if model.kind == "elsewhere":
        return f"Maps made with other software covered {input_phrase(model)}."
    weights = f"weights {model.digest[:12]}"
    if model.kind == "ensemble":
        return (
            f"The score was the mean over the classifiers ({model.title.lower()}; {weights}), "
            "and the map a weighted mean of their maps."
        )
    if model.stated:
        return f"One model was {model.title} ({weights}). {stated_note(model)}"
    learned = trained_on(model)
    scaled = ", with each colour scaled to the training set's mean" * bool(model.input.mean_colour)
    origin = f"; trained on {learned}" * bool(learned)
    return f"The model {model.title} ({weights}{origin}) was given {input_phrase(model)}{scaled}."


def _once(texts: Iterable[str]) -> str:
    return listed(dict.fromkeys(texts))
