"""What lets a result show itself in a notebook. The drawing code is imported only when it is used."""

from typing import Any


class Displayed:
    """A result that has a one-line repr, a plot and a table."""

    def plot(self: Any, **options: Any) -> Any:
        """Draw it as a Matplotlib figure. The options are those of `figure`."""
        from fundus_core.api.notebook import plot

        return plot(self, **options)

    def to_frame(self: Any) -> Any:
        """Give its numbers as a pandas DataFrame."""
        from fundus_core.api.notebook import to_frame

        return to_frame(self)

    def __repr__(self: Any) -> str:
        from fundus_core.api.notebook import describe

        return f"<{type(self).__name__}: {describe(self)}>"

    def _repr_png_(self: Any) -> bytes:
        from fundus_core.api.notebook import picture

        return picture(self)
