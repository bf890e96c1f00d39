"""From a photograph to an explanation. The commands, the API and the worker run these."""
