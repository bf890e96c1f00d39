"""A patient's two eyes, and an eye's visits, in a clinician's words."""

from fundus_core.anatomy.sectors import REGION_NAMES, SECTORS
from fundus_core.tasks import variation
from fundus_core.tasks.series import Series, Visit
from fundus_core.text.predictions import score_text
from fundus_core.text.words import listed

TITLES = {"score": "Model score", "vcdr": "Cup-to-disc"} | {x: f"{x} rim" for x in SECTORS}
_PHRASES = {"score": "the score", "vcdr": "the cup-to-disc ratio"}


def value_text(measure: str, value: float | None) -> str:
    return "" if value is None else score_text(value) if measure == "score" else f"{value:.2f}"


def asymmetry(right: Visit, left: Visit) -> str:
    """Compare the two eyes' ratios and rims. A difference within the measurement's own noise is none."""
    gaps, limits = asymmetries(right, left), Series([right]).limits
    if "vcdr" not in gaps:
        return "An eye has no cup outlined, so the two cannot be compared."
    ratios = f"{right.measures['vcdr']:.2f} right, {left.measures['vcdr']:.2f} left"
    said = f"The cup-to-disc ratios differ by {abs(gaps['vcdr']):.2f} ({ratios})"
    if "vcdr" in limits:
        is_clear = abs(gaps["vcdr"]) > limits["vcdr"]
        said += f", which is {'beyond' if is_clear else 'within'} the usual variation"
    if not (rims := [sector for sector in SECTORS if sector in gaps]):
        return f"{said}."
    widest = max(rims, key=lambda sector: abs(gaps[sector]))
    return (
        f"{said}. The rims differ most in the {REGION_NAMES[widest]} sector, where the "
        f"{'right' if gaps[widest] < 0 else 'left'} eye's is thinner by {abs(gaps[widest]):.2f} disc "
        "diameters."
    )


def asymmetries(right: Visit, left: Visit) -> dict[str, float]:
    """Right less left, of the values as they are written."""
    shared = [x for x in right.measures if x in left.measures and x != "score"]
    return {x: round(right.measures[x], 2) - round(left.measures[x], 2) for x in shared}


def asymmetry_table(right: Visit, left: Visit) -> list[list[str]]:
    gaps = asymmetries(right, left)
    return [
        ["Eye", *TITLES.values()],
        *(
            [name, *(value_text(x, visit.measures.get(x)) for x in TITLES)]
            for name, visit in {"Right": right, "Left": left}.items()
        ),
        ["Right less left", *(f"{gaps[x]:+z.2f}" if x in gaps else "" for x in TITLES)],
    ]


def course(series: Series) -> str:
    """Say whether the last photograph differs from the first by more than an unchanged eye's can."""
    doubt = "The last photograph does not align with the first, and may be of another eye. "
    return doubt * series.visits[-1].is_unregistered + _course(series)


def _course(series: Series) -> str:
    first, *between, last = series.visits
    span = f"Over {last.years:.1f} years" if last.years else "From the first photograph to the last"

    def moved(measure: str) -> str:
        before, after = (value_text(measure, x.measures[measure]) for x in (first, last))
        went = f"stayed at {after}" if before == after else f"went from {before} to {after}"
        return f"{_PHRASES[measure]} {went}"

    usual = [x for x in ("score", "vcdr") if x in first.measures and x in last.measures]
    if not series.limits:
        return f"{span}, {listed(map(moved, usual))}. Their usual variation is not known."
    if not (beyond := series.beyond(last)):
        return f"No change beyond the usual variation. {span}, {listed(map(moved, usual))}."
    said = [moved(x) for x in beyond if x not in SECTORS]
    rims = {x: last.measures[x] - first.measures[x] for x in beyond if x in SECTORS}
    for word, sign in {"thinner": -1, "wider": 1}.items():
        if own := [x for x in rims if sign * rims[x] > 0]:
            most = max(own, key=lambda sector: abs(rims[sector]))
            where = "all round" if len(own) == len(SECTORS) else f"at {listed(own)}"
            by = f"by {'up to ' * (len(own) > 1)}{abs(rims[most]):.2f} disc diameters"
            said.append(f"the rim measures {word} {where}, {by}")
    is_repeated = bool(between and {*beyond} & {*series.beyond(between[-1])})
    support = (
        "The photograph before shows change too."
        if is_repeated
        else "Only the last photograph shows it."
    )
    opening = "Only the score has changed" if beyond == ["score"] else "Change"
    return f"{opening} beyond the usual variation. {span}, {listed(said)}. {support}"


def band_note(series: Series) -> str:
    if not series.limits:
        return "The usual variation was not measured for these networks, so no band is drawn."
    record = variation.measured()
    return (
        "The grey band is the usual variation round the first photograph. About 95% of stable "
        f"eyes' next visits stayed within it, with or without a change of camera ({record['pairs']} "
        f"pairs). In {record['any_beyond']:.0%}, one or more of the eight measures did not. Rim "
        "widths are in disc diameters."
    )


def registration_note(series: Series, *, plain: bool = False) -> str:
    failed = [x.plain_title if plain else x.title for x in series.visits if x.is_unregistered]
    if not failed:
        return "The photographs are aligned on their vessels, and matched in brightness and colour."
    return (
        f"Registration failed for {listed(failed)}: the vessels do not match those of the first "
        "photograph. It may be blurred, or of another eye. It is only centred on its disc, so "
        "movement in the flicker means nothing."
    )


def visits_table(series: Series, *, plain: bool = False) -> list[list[str]]:
    """A star marks a value beyond the usual variation."""
    return [
        ["Photograph", *TITLES.values()],
        *(
            [
                visit.plain_title if plain else visit.title,
                *(
                    value_text(x, visit.measures.get(x)) + "*" * (x in series.beyond(visit))
                    for x in TITLES
                ),
            ]
            for visit in series.visits
        ),
    ]
