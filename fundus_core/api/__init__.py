"""The parts of the Python API that join tasks with studies, words and figures."""
