# TensorFlow has no build for a newer Python yet.
PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
PYTEST := $(BIN)/python -m pytest --numprocesses 2 --dist loadfile

.PHONY: run test test-all test-torch lint browser nginx

# make run ARGS="--data DIR"
run: .venv/installed
	$(BIN)/fundus app $(ARGS)

test: .venv/installed-dev browser
	$(PYTEST) -m "not long" $(ARGS)

test-all: .venv/installed-dev browser nginx
	$(PYTEST) $(ARGS)

test-torch: .venv/installed-torch
	OMP_WAIT_POLICY=PASSIVE $(BIN)/python -m pytest tests/pytorch/*.py $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The browser tests use a Chromium on PATH, else Debian's, else Playwright's own.
browser: .venv/installed-dev
	@command -v chromium-headless-shell || command -v chromium || command -v google-chrome \
		|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq chromium-headless-shell; } \
		|| $(BIN)/playwright install chromium

# One test serves the dashboard through nginx.
nginx:
	@command -v nginx || { apt-get update -qq && apt-get install -y -qq nginx-light; }

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ .venv/installed

.venv/installed-torch: .venv/installed-dev
	$(BIN)/python -m pip install --quiet --no-compile --editable ".[dev-torch]"
	touch $@
