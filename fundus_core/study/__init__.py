"""Running a study of eyes, models and methods, and its files."""
