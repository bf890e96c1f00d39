"""Pure functions of maps: sector scores and how far they stand above chance."""
