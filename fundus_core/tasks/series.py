"""One eye's photographs in time order, and which of its measures have changed."""

from dataclasses import dataclass
from functools import cached_property

from fundus_core.anatomy.registration import Registration
from fundus_core.models.catalogue import select_models
from fundus_core.tasks import variation
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.result import Result
from fundus_core.tasks.variation import Measures


@dataclass(frozen=True, eq=False)
class Visit:
    """A photograph's default result, `years` after the first of its series if that is known.

    `title` may identify the patient, and `plain_title` never does. `fit` is its registration to the first.
    """

    title: str
    plain_title: str
    result: Result
    years: float | None = None
    fit: Registration | None = None

    @property
    def eye(self) -> Eye:
        return self.result.explanation.eye

    @cached_property
    def measures(self) -> Measures:
        return variation.measures_of(self.eye, self.result.explanation.p_glaucoma)

    @property
    def is_unregistered(self) -> bool:
        return self.fit is not None and not self.fit.holds


@dataclass(frozen=True, eq=False)
class Series:
    visits: list[Visit]

    @cached_property
    def limits(self) -> Measures:
        return variation.limits_for(select_models(self.visits[0].result.explanation.model))

    def band(self, measure: str) -> tuple[float, float] | None:
        """Give the values that differ from the first visit's by no more than an unchanged eye's do."""
        first = self.visits[0].measures
        if measure in first and measure in self.limits:
            return variation.band(measure, first[measure], self.limits[measure])
        return None

    def beyond(self, visit: Visit) -> list[str]:
        """Give the measures that lie outside their bands at that visit."""
        bands = {measure: self.band(measure) for measure in visit.measures}
        return [
            x for x, band in bands.items() if band and not band[0] <= visit.measures[x] <= band[1]
        ]

    @property
    def times(self) -> list[float]:
        """The years since the first visit, or else the visits' numbers."""
        return [n if visit.years is None else visit.years for n, visit in enumerate(self.visits, 1)]

    @property
    def is_dated(self) -> bool:
        return self.visits[0].years is not None
