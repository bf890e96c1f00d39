"""One reader for each layout of photographs on disk, and downloads of open sets."""
