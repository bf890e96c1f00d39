"""What the models say when an eye's rim is edited, and after the sham edit that is its control."""

from dataclasses import dataclass

from fundus_core.anatomy.rim_edit import Shares
from fundus_core.anatomy.sectors import DEFAULT_SCHEME
from fundus_core.models.catalogue import ModelNames, select_models
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.own_checks import warn_if_backwards
from fundus_core.tasks.prediction import Prediction, prediction_task
from fundus_core.tasks.simulation import checked_shares, simulate
from fundus_core.tasks.task import remembering


@dataclass(frozen=True, eq=False)
class WhatIf:
    """An edit of an eye's rim, and the models' answers to it.

    Attributes
    ----------
    thin : dict
        The edit's shares other than 0, by sector or "all".
    eye, edited_eye, sham_eye : Eye
        The eye that was given, and the two simulated ones.
    before, after, sham : Prediction
        Each model's score for those three. `p_before`, `p_after` and `p_sham` are their means.

    Examples
    --------
    >>> result = whatif(read_eye(photo), {"TI": 0.8}, "resnet50-1")
    >>> result.p_after > result.p_before, result.edited_eye.is_simulated
    (True, True)
    """

    thin: dict[str, float]
    scheme: str
    eye: Eye
    edited_eye: Eye
    sham_eye: Eye
    before: Prediction
    after: Prediction
    sham: Prediction

    @property
    def p_before(self) -> float:
        return self.before.p_glaucoma

    @property
    def p_after(self) -> float:
        return self.after.p_glaucoma

    @property
    def p_sham(self) -> float:
        return self.sham.p_glaucoma

    @property
    def vcdr_before(self) -> float | None:
        return self.eye.vcdr

    @property
    def vcdr_after(self) -> float | None:
        """The vertical cup-to-disc ratio of the edited outline."""
        return self.edited_eye.vcdr


def whatif(
    eye: Eye, thin: Shares, models: ModelNames = "all", scheme: str = DEFAULT_SCHEME
) -> WhatIf:
    """Thin or restore an eye's rim, and score it before, after, and after a sham edit.

    The sham moves the tissue as far, but sideways, so that the rim keeps its width. A model that
    reads the rim answers to the edit and not to the sham.

    Parameters
    ----------
    eye : Eye
        From `read_eye`. It needs an outlined cup and, to edit a sector, a known side.
    thin : dict
        By sector (T, TS, NS, N, NI, TI) or "all", the part of the rim's width to take away, up to 1.
        A negative share gives back that part of the cup's radius. A sector's share adds to "all".
    models : str, path, Model, or a list of them
        As for `predict`.
    scheme : str
        Where the sectors' edges lie.

    Returns
    -------
    WhatIf
        The three eyes and their scores. Give its `edited_eye` to `explain` for a map.

    Raises
    ------
    FundusError, Refused
        If a sector or a share is not valid, or the eye lacks what the edit needs.

    Examples
    --------
    >>> result = whatif(read_eye(photo), {"all": 0.6}, "resnet50-1")
    >>> round(result.vcdr_before, 1), round(result.vcdr_after, 1)
    (0.4, 0.8)
    >>> result.before.call, result.after.call, result.p_sham < 0.5
    ('normal', 'glaucoma', True)
    """
    warn_if_backwards(chosen := select_models(models))
    eyes = eye, simulate(eye, thin, scheme), simulate(eye, thin, scheme, sham=True)
    before, after, sham = remembering()([prediction_task(each, chosen) for each in eyes])
    return WhatIf(checked_shares(thin), scheme, *eyes, before, after, sham)
