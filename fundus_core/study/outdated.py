"""Whether a study still describes the models in use."""

from fundus_core.models.catalogue import catalogue
from fundus_core.study.files import Study


def outdated_warning(study: Study, *, of_ranking: bool = False) -> str | None:
    """Give a warning if the study used other weights than the models that now have those names.

    The tests behind a ranking have a record of their own.
    """
    if of_ranking and study.known_answers.exists:
        study = study.known_answers
    studied, in_use = study.about().get("models", {}), catalogue(controls=True)
    changed = [name for name in studied.keys() & in_use if studied[name] != in_use[name].digest]
    if not changed:
        return None
    which = (
        "the models"
        if len(changed) == len(studied)
        else f"{len(changed)} of its {len(studied)} models"
    )
    return (
        f"This study describes an earlier version of {which}, so its verdicts are not current. "
        "Run `fundus study` again to measure the models that are in use now."
    )
