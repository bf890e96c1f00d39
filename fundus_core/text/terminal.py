"""Text for a terminal."""


def printable(text: str) -> str:
    """Spell out the control characters that a user's file name can hold."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
