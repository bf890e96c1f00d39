"""A method's settings: their defaults, and what they accept."""

from dataclasses import dataclass

from fundus_core.errors import FundusError

Value = int | float | str


@dataclass(frozen=True)
class Option:
    """A setting of a saliency method.

    Its value is one of `words`, or a number within `limits`: a whole one unless the default is a
    float. With `only_with`, it matters only while another setting has that value.

    Examples
    --------
    >>> Option("samples", "Samples", 16, (1, 256)).parse("32")
    32
    """

    name: str
    title: str
    default: Value
    limits: tuple[float, float] | None = None
    words: tuple[str, ...] = ()
    only_with: str | None = None

    def parse(self, given: object) -> Value:
        text = str(given).strip().lower()
        if text in self.words:
            return text
        kind = float if isinstance(self.default, float) else int
        try:
            if self.limits and self.limits[0] <= kind(text) <= self.limits[1]:
                return kind(text)
        except ValueError:
            pass
        accepted = list(self.words)
        if self.limits:
            number = "a number" if kind is float else "a whole number"
            accepted.append(f"{number} from {self.limits[0]} to {self.limits[1]}")
        raise FundusError(f"{self.name} must be {' or '.join(accepted)}, not {given!r}.")
