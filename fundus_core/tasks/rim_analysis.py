"""What an eye's rim is worth to a model, found by scoring many edits of it."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field, replace

from fundus_core.anatomy.outlines import Outlines, area
from fundus_core.anatomy.rim_edit import ALL, edited_outlines, ray_shares
from fundus_core.anatomy.sectors import DEFAULT_SCHEME, SECTORS, scheme_named
from fundus_core.anatomy.side import decide_side
from fundus_core.errors import Refused
from fundus_core.models.catalogue import Model, ModelNames, select_models
from fundus_core.photos.photograph import Photograph, Side
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.prediction import predicted_class, prediction_task
from fundus_core.tasks.simulation import simulate, why_not_editable
from fundus_core.tasks.task import Task

VERSION = 1  # raise it when the edit's pixels or the edits that are tried change
STEP = 5  # shares are tried in whole percent, this far apart
CURVE = (-60, -40, -20, 0, 20, 40, 60, 80)
THINNED, RESTORED = 80, -40  # the furthest that a sector goes
_POLES = (("TS", "NS"), ("NI", "TI"))
_USUAL_TRIALS = 32

Places = tuple[str, ...]
type _Scoring[Result] = Generator[None, None, Result]


@dataclass(frozen=True)
class Trial:
    """One edit, with the score and the ratio that it gives.

    `area` is the part of the disc's area that turns from rim to cup, or back.
    """

    thin: dict[str, float]
    p_glaucoma: float
    vcdr: float
    area: float


@dataclass(frozen=True)
class SectorWorth:
    """The scores with one sector's rim thinned by 80%, and with 40% of the cup's radius given back."""

    p_thinned: float
    p_restored: float

    @property
    def worth(self) -> float:
        """How far this sector's rim alone can move the score."""
        return self.p_thinned - self.p_restored


@dataclass(frozen=True)
class RimAnalysis:
    """How a model's score for one eye depends on its rim.

    Attributes
    ----------
    unedited : Trial
        The eye as it is.
    curve : list of Trial
        Even edits all round, from the smallest cup to the largest.
    sectors : dict
        A SectorWorth for each sector. It is empty if the eye's side is unknown.
    smallest : Trial or None
        The edit of least area that takes the score across 0.5, or None if none that was tried does.

    Examples
    --------
    >>> analysis = analyse_rim(read_eye(photo), keras_file)
    >>> analysis.curve[0].thin, analysis.unedited in analysis.curve
    ({'all': -0.6}, True)
    """

    unedited: Trial
    curve: list[Trial] = field(default_factory=list)
    sectors: dict[str, SectorWorth] = field(default_factory=dict)
    smallest: Trial | None = None


def analyse_rim(eye: Eye, models: ModelNames = "all", scheme: str = DEFAULT_SCHEME) -> RimAnalysis:
    """Score about thirty edits of an eye's rim, to learn what the rim is worth to the models.

    Parameters
    ----------
    eye : Eye
        From `read_eye`. It needs an outlined cup.
    models : str, path, Model, or a list of them
        As for `predict`. The score is their mean.
    scheme : str
        Where the sectors' edges lie.

    Returns
    -------
    RimAnalysis
        The score against the cup-to-disc ratio, each sector's worth, and the smallest edit that
        takes the score across 0.5.

    Examples
    --------
    >>> analysis = analyse_rim(read_eye(photo), "resnet50-1")
    >>> analysis.curve[0].p_glaucoma < 0.5 < analysis.curve[-1].p_glaucoma
    True
    >>> list(analysis.sectors), analysis.smallest.p_glaucoma > 0.5
    (['T', 'TS', 'NS', 'N', 'NI', 'TI'], True)
    """
    analysis = analysis_task(eye, select_models(models), scheme).result()
    assert analysis is not None  # only an unfinished task has none
    return analysis


def analysis_task(eye: Eye, models: list[Model], scheme: str) -> Task[RimAnalysis | None]:
    if reason := why_not_editable(eye):
        raise Refused(reason)
    arguments = (eye.photograph, eye.outlines, eye.side, models, scheme)
    return Task(f"rim analysis {VERSION}", _analyse, arguments, eye.photograph.is_on_disk)


def _analyse(
    photograph: Photograph, outlines: Outlines, side: Side | None, models: list[Model], scheme: str
) -> Iterator[tuple[float, RimAnalysis | None]]:
    def score(eye: Eye) -> _Scoring[float]:
        task = prediction_task(eye, models)
        for _, prediction in task.run(*task.arguments):  # noqa: B007
            yield
        return prediction.p_glaucoma

    search = RimSearch(Eye(photograph, outlines, decide_side(user=side)), scheme, score)
    for _ in search.run():
        yield min(len(search.trials) / _USUAL_TRIALS, 0.97), search.found
    yield 1, search.found


class RimSearch:
    """Tries edits and keeps what is `found` so far. It pauses whenever `score` does.

    It takes a larger edit in one place to move the score further, so that it can bisect.
    """

    def __init__(self, eye: Eye, scheme: str, score: Callable[[Eye], _Scoring[float]]) -> None:
        self.eye, self.scheme, self.score = eye, scheme, score
        self.trials: dict[tuple[Places, int], Trial] = {}
        self.found: RimAnalysis | None = None

    def run(self) -> _Scoring[None]:
        self.found = found = RimAnalysis((yield from self._trial((ALL,), 0)))
        for percent in CURVE:
            found.curve.append((yield from self._trial((ALL,), percent)))
        for sector in SECTORS if self.eye.side else ():
            thinned = yield from self._trial((sector,), THINNED)
            restored = yield from self._trial((sector,), RESTORED)
            found.sectors[sector] = SectorWorth(thinned.p_glaucoma, restored.p_glaucoma)
        self.found = replace(found, smallest=(yield from self._smallest(found)))

    def _smallest(self, found: RimAnalysis) -> _Scoring[Trial | None]:
        leaning = predicted_class(found.unedited.p_glaucoma)
        step, furthest, all_round = (
            (STEP, THINNED, CURVE[-1]) if leaning == "normal" else (-STEP, RESTORED, CURVE[0])
        )
        by_worth = sorted(found.sectors, key=lambda sector: -found.sectors[sector].worth)
        candidates = [(ALL,), *((sector,) for sector in by_worth), *(_POLES if by_worth else ())]

        def tips(trial: Trial) -> bool:
            return predicted_class(trial.p_glaucoma) != leaning

        best = None
        for places in candidates:
            percents = range(step, (all_round if places == (ALL,) else furthest) + step, step)
            left = [x for x in percents if not best or self._area(places, x) < best.area]
            for percent in percents:
                if known := self.trials.get((places, percent)):
                    if tips(known):
                        left = [x for x in left if abs(x) <= abs(percent)]
                        break
                    left = [x for x in left if abs(x) > abs(percent)]
            at = len(left) - 1  # the largest comes first: if it fails, all do
            while left:
                if tips(trial := (yield from self._trial(places, left[at]))):
                    best, left = trial, left[:at]
                else:
                    left = left[at + 1 :]
                at = len(left) // 2
        return best

    def _trial(self, places: Places, percent: int) -> _Scoring[Trial]:
        if (places, percent) not in self.trials:
            thin = _shares(places, percent)
            edited = simulate(self.eye, thin, self.scheme)
            score = yield from self.score(edited)
            assert edited.vcdr is not None
            self.trials[places, percent] = Trial(
                thin, score, edited.vcdr, self._area(places, percent)
            )
        return self.trials[places, percent]

    def _area(self, places: Places, percent: int) -> float:
        outlines, scheme = self.eye.outlines, scheme_named(self.scheme)
        shares = ray_shares(outlines, self.eye.side, scheme, _shares(places, percent))
        cup, unedited = (edited_outlines(outlines, x).cup for x in (shares, 0 * shares))
        assert cup is not None
        assert unedited is not None
        return abs(area(cup) - area(unedited)) / area(outlines.disc)


def _shares(places: Places, percent: int) -> dict[str, float]:
    return dict.fromkeys(places if percent else (), percent / 100)
