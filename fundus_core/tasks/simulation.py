"""From an eye and an edit of its rim to a simulated eye."""

from dataclasses import replace
from numbers import Real

from fundus_core.anatomy.rim_edit import ALL, PLACES, Shares, edit_rim, edited_outlines, ray_shares
from fundus_core.anatomy.sectors import DEFAULT_SCHEME, scheme_named
from fundus_core.errors import FundusError, Refused
from fundus_core.tasks.eye import Eye


def simulate(eye: Eye, thin: Shares, scheme: str = DEFAULT_SCHEME, *, sham: bool = False) -> Eye:
    """Thin or restore an eye's rim, in its picture and in its cup's outline. No network runs.

    Parameters
    ----------
    eye : Eye
        From `read_eye`. It needs an outlined cup and, to edit a sector, a known side.
    thin : dict
        By sector (T, TS, NS, N, NI, TI) or "all", the part of the rim's width to take away, up to 1.
        A negative share gives back that part of the cup's radius. A sector's share adds to "all".
    scheme : str
        Where the sectors' edges lie.
    sham : bool
        Make the control instead: the tissue moves as far, but sideways, so the rim keeps its width.

    Returns
    -------
    Eye
        It `is_simulated`, and any function that takes an eye takes it. With no share other than 0,
        it is the eye that was given.

    Examples
    --------
    >>> notched = simulate(read_eye(photo), {"TI": 0.8})
    >>> notched.is_simulated, notched.rim().thinnest, round(notched.vcdr, 1)
    (True, 'TI', 0.6)
    """
    if not (thin := checked_shares(thin)):
        return eye
    if reason := why_not_editable(eye, by_sector=set(thin) != {ALL}):
        raise Refused(reason)
    shares = ray_shares(eye.outlines, eye.side, scheme_named(scheme), thin)
    pixels = edit_rim(eye.photograph.pixels, eye.outlines, shares, sham=sham)
    return replace(
        eye,
        photograph=eye.photograph.simulated(pixels),
        outlines=eye.outlines if sham else edited_outlines(eye.outlines, shares),
    )


def why_not_editable(eye: Eye, *, by_sector: bool = False) -> str | None:
    if eye.outlines.cup is None:
        return "No cup is outlined, so the rim cannot be edited. Give or draw the cup's outline."
    if by_sector and not eye.side:
        return "A sector's rim can be edited only when it is known which eye this is."
    return None


def checked_shares(thin: Shares) -> dict[str, float]:
    """Give the shares that are not 0, under the names and in the order of PLACES."""
    places = {place.lower(): place for place in PLACES}
    shares: dict[str, float] = {}
    for name, share in thin.items():
        if not (place := places.get(str(name).strip().lower())):
            raise FundusError(f"There is no sector {name!r}. Choose from {', '.join(PLACES)}.")
        if place in shares:
            raise FundusError(f"{place} is given twice.")
        if not (isinstance(share, Real) and -1 <= float(share) <= 1):
            raise FundusError(
                f"The share of {place} must be a number from -1 to 1, such as 0.5, not {share!r}."
            )
        shares[place] = float(share)
    return {place: shares[place] for place in PLACES if shares.get(place)}
