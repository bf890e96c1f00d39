"""Sector scores, agreement and accuracy, as pure functions."""
