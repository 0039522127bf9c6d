PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test lint sparse

demo: .venv/.installed
	$(BIN)/jpgraph demo

test: .venv/.installed-dev
	$(BIN)/pytest

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# torch-sparse has no wheel, and compiles against the torch that is already installed.
sparse: .venv/.installed
	$(INSTALL) setuptools wheel
	$(INSTALL) --no-build-isolation --editable ".[sparse]"

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: setup.cfg constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/.installed-dev: setup.cfg constraints.txt | $(BIN)/python
	$(INSTALL) --editable ".[bench,dev]"
	touch $@ .venv/.installed
