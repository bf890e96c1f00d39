"""How often statements like a headline's proved right, in plain words."""

from contextlib import suppress

from fundus_core.metrics.locating import Location
from fundus_core.tasks.track_record import TrackRecord

_REAL_EYES = (
    " The half was the same in {next_visit} real eyes that got one at two visits, and agreed "
    "with OCT in {oct}."
)
_SENTENCES = {
    "sector": "A named sector was right for {sector_right} notches planted in test eyes.",
    "half": "A named half was right for {half_right_of_any_notch} notches planted in test eyes.",
    "all round": "This was said of {even_all_round} evenly enlarged cups in test eyes, and of "
    "{notch_all_round} planted notches.",
    "none": "This was said of {healthy_none} healthy test eyes, but also of {glaucoma_none} eyes "
    "with glaucoma.",
}


def record_sentence(location: Location, record: TrackRecord) -> str:
    if not record:
        return "How often this model's statements prove right has not been measured."
    rates = {name: f"{rate.share:.0%} of {rate.cases}" for name, rate in record.items()}
    if location.half or location.extent != "half":
        with suppress(KeyError):  # no test has this answer, or this model never gave it
            return (_SENTENCES[location.extent] + _REAL_EYES * bool(location.half)).format(**rates)
    return "No test with a known answer covers this kind of statement."
