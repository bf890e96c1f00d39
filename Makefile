# TensorFlow has no build for a newer Python yet.
PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
PYTEST := $(BIN)/python -m pytest --numprocesses 2 --dist loadfile

.PHONY: run test test-all lint browser

# make run ARGS="--data DIR"
run: .venv/installed
	$(BIN)/fundus app $(ARGS)

test: .venv/installed-dev browser
	$(PYTEST) -m "not long" $(ARGS)

test-all: .venv/installed-dev browser
	$(PYTEST) $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The browser tests use a Chromium on PATH, else Debian's, else Playwright's own.
browser: .venv/installed-dev
	@command -v chromium-headless-shell || command -v chromium || command -v google-chrome \
		|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq chromium-headless-shell; } \
		|| $(BIN)/playwright install chromium

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ .venv/installed
