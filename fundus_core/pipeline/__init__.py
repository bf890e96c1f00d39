"""From a photograph to an explanation."""
